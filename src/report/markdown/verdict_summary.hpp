#pragma once

#include <string>

#include "report/verdict_summary.hpp"

namespace hiwater {

/// For a pull request or a job summary.
std::string as_markdown(const VerdictSummary& summary);

}  // namespace hiwater
