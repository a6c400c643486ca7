#pragma once

#include <optional>

#include "record/job.hpp"

namespace hiwater {

/// This process's place in a job, from the variables that its launcher set. Nothing if there is no
/// launcher. Its start and attempt are left to the caller.
std::optional<Rank> rank_from_launcher();

/// This node's name, as Slurm or else the kernel has it.
std::string node_name();

}  // namespace hiwater
