#pragma once

#include <string>

#include "record/job.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// Tables of a job's nodes and ranks, and which rank will run out of memory first. A large job
/// shows only its failed ranks and those with the highest peaks.
std::string summary_of(const JobDetails& job, const Terminal& terminal);

}  // namespace hiwater
