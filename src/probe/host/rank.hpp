#pragma once

#include <optional>

#include "record/job.hpp"

namespace hiwater {

/// This process's rank in a parallel job, from its launcher's environment variables. Empty if there
/// is no launcher. The caller fills in the start time and the attempt.
std::optional<Rank> rank_from_launcher();

/// This node's name, as Slurm or else the kernel has it.
std::string node_name();

}  // namespace hiwater
