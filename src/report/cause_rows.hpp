#pragma once

// Formats an `Explanation`, the source lines behind a regression, into rows that the text, Markdown
// and HTML reports share.

#include <string>
#include <vector>

#include "judge/causes/explanation.hpp"
#include "term/terminal.hpp"

namespace hiwater {

struct CauseRow {
  std::string change;  ///< "+20 MiB"
  Ink ink = Ink::plain;
  std::string amounts;  ///< "20 MiB → 40 MiB"
  std::string place;    ///< "train.py:58"
  /// The line's URL, or a relative link if the repository has no known web page. Empty for a line
  /// that is outside the repository, or was removed.
  std::string link;
  std::string source;  ///< The line's text, or else its function.
  std::string remark;
};

/// The lines that grew, followed by a few whose cost only moved and a few that shrank.
std::vector<CauseRow> rows_of(const Explanation& explanation);

/// The explanation's note, and the share of the change that the rows account for, if that is low.
std::vector<std::string> remarks_on(const Explanation& explanation);

/// The stack's frame names for a flame graph, outermost first, as for a profile's row.
std::vector<std::string> path_of(const StackChange& change);

}  // namespace hiwater
