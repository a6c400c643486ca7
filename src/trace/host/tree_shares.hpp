#pragma once

// Combines the shares of single processes into those of the tree, counting each page once.

#include <map>

#include "measure/host/tree_memory.hpp"
#include "trace/host/process_profile.hpp"

namespace hiwater {

/// A family is the processes that may share anonymous pages through fork. Its root is the first
/// member whose parent is outside the family.
std::map<pid_t, ForkRole> fork_roles_in(const TreeMemory& tree_memory);

/// Block pages that forks still share with each other, but that the family's root has freed or
/// never had.
Shares kept_by_forks(const std::map<pid_t, ProcessProfile>& processes, const Shares& counted);

/// Attributes the tree's file and shared-memory pages. For each file, the process with the most
/// resident pages gives a lower bound for the tree. The remainder goes into rows with no label.
Shares mapped_shares(const std::map<pid_t, ProcessProfile>& processes, const Resident& levels);

}  // namespace hiwater
