#pragma once

#include <functional>

#include "phases/phase_table.hpp"
#include "record/profiles/profile.hpp"

namespace hiwater {

/// The profiler labels the rows of `host_by_phase` and `cpu_by_phase` with the numbers of their
/// nodes. This replaces those by the phases' paths. Where a phase has several nodes, their CPU time
/// is added up, and the memory is that of the node that held most.
void label_lines_by_path(Why& why, const std::function<std::string(phases::NodeId)>& path_of);

}  // namespace hiwater
