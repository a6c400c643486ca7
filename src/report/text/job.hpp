#pragma once

#include <string>

#include "record/job.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// Its nodes and ranks, or of many the largest and those in trouble; and what will run out first.
std::string summary_of(const JobDetails& job, const Terminal& terminal);

}  // namespace hiwater
