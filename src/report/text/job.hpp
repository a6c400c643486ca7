#pragma once

#include <string>

#include "record/job.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// Tables of the nodes and ranks of a distributed job. Then a line names the host or GPU memory
/// whose peak came closest to its limit, and the rank that used most of it. A large job shows only
/// its failed ranks and those with the highest peaks. `adds_up_ranks` is of the profiles that
/// follow.
std::string summary_of(const JobDetails& job, bool adds_up_ranks, const Terminal& terminal);

}  // namespace hiwater
