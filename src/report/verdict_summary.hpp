#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "judge/causes/explanation.hpp"
#include "record/history/series.hpp"
#include "term/table.hpp"

namespace hiwater {

struct CauseListing {
  std::string caption;
  std::shared_ptr<const Explanation> explanation;
};

/// An answer that is written once, and shown on a terminal or as Markdown.
struct VerdictSummary {
  Cell headline;
  std::string subtitle;
  std::string alignment;  ///< As `Table` takes it.
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<Cell> remarks;
  std::vector<std::string> alerts;              ///< What nobody may miss.
  std::map<std::size_t, std::string> captions;  ///< By the row that each comes before.
  std::vector<CauseListing> listings;
};

/// A commit's first digits, or else a date.
std::string short_name_of(const CodeState& state);

/// "+12.3%" for a ratio of 1.123, and "×4.20" from where percentages stop being a help.
std::string format_ratio(double ratio);

/// Says of those whose direction is a guess that it is one, and how to set it.
void remark_on_guesses(VerdictSummary& summary, const std::vector<const Subject*>& moved);

}  // namespace hiwater
