#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "judge/causes/explanation.hpp"
#include "record/history/series.hpp"
#include "term/table.hpp"

namespace hiwater {

/// A table of the source lines behind one regression.
struct CauseListing {
  std::string caption;
  std::shared_ptr<const Explanation> explanation;
};

/// A command's answer in a form that is independent of the output format: a headline, a table and
/// remarks. text/, markdown/ and html/ each render it.
struct VerdictSummary {
  Cell headline;
  std::string subtitle;
  std::string alignment;  ///< 'l' or 'r' for each column.
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<Cell> remarks;
  std::vector<std::string> alerts;              ///< Warnings, which are shown prominently.
  std::map<std::size_t, std::string> captions;  ///< Subheadings, by the index of the next row.
  std::vector<CauseListing> listings;
};

/// The short commit hash, with "+" if the tree was dirty. Without a commit, the date.
std::string short_name_of(const CodeState& state);

/// "+12.3%" for a ratio of 1.123. A ratio of 3 or more is shown as a factor: "×4.20".
std::string format_ratio(double ratio);

/// Adds a remark for each metric in `changed` whose better direction is only guessed, or unknown.
/// The remark says how to set the direction.
void remark_on_guessed_directions(VerdictSummary& summary,
                                  const std::vector<const Subject*>& changed);

}  // namespace hiwater
