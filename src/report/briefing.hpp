#pragma once

#include <string>
#include <vector>

#include "term/table.hpp"

namespace hiwater {

/// An answer that is written once, and shown on a terminal or as Markdown.
struct Briefing {
  Cell headline;
  std::string subtitle;
  std::string alignment;  ///< As `Table` takes it.
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<Cell> remarks;
};

/// "+12.3%" for a ratio of 1.123, and "×4.20" from where percentages stop being a help.
std::string format_ratio(double ratio);

}  // namespace hiwater
