#pragma once

#include <string>

#include "report/verdict_summary.hpp"

namespace hiwater {

/// The headline, table and remarks in GitHub's Markdown, for a comment on a pull request or a CI
/// job's summary. A long answer is cut to fit into a comment.
std::string as_markdown(const VerdictSummary& summary);

}  // namespace hiwater
