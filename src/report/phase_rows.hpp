#pragma once

// Flattens a result's tree of phases into table rows that the text and HTML reports share.

#include <string>
#include <vector>

#include "record/result.hpp"

namespace hiwater {

struct PhaseRow {
  std::string name;
  std::string path;
  std::size_t depth = 0;
  std::vector<std::string> figures;  ///< One for each heading.
};

struct PhaseRows {
  std::vector<std::string> headings;
  std::vector<PhaseRow> rows;        ///< In pre-order: a phase, then its children.
  std::size_t left_out = 0;          ///< The number of phases that got no row.
  std::vector<std::string> remarks;  ///< In which phases the peaks came, or a process died.
};

/// At most `max_rows` rows. Phases that a remark names are kept first, and then the longest.
PhaseRows phase_rows_of(const Result& result, std::size_t max_rows);

}  // namespace hiwater
