#include "trace/host/tree_shares.hpp"

#include <algorithm>
#include <set>

namespace hiwater {

std::map<pid_t, ForkRole> fork_roles_in(const TreeMemory& tree_memory) {
  std::map<pid_t, ForkRole> roles;
  std::set<int> families_with_root;
  for (const auto& [pid, usage] : tree_memory.processes()) {
    const auto parent = tree_memory.processes().find(usage.seen.parent);
    const bool has_parent_in_family =
        parent != tree_memory.processes().end() && parent->second.family == usage.family;
    if (has_parent_in_family || !families_with_root.insert(usage.family).second) {
      roles[pid] = ForkRole::fork;
    } else {
      roles[pid] =
          tree_memory.may_share_anonymous_pages(pid) ? ForkRole::family_root : ForkRole::alone;
    }
  }
  return roles;
}

Shares kept_by_forks(const std::map<pid_t, ProcessProfile>& processes, const Shares& counted) {
  Shares kept;
  for (const auto& [pid, process] : processes) {
    for (const auto& [holder, share] : process.shared_with_family()) {
      const auto known = counted.find(holder);
      const double more = share.amount - (known != counted.end() ? known->second.amount : 0);
      if (more > 0) kept[holder].amount = std::max(kept[holder].amount, more);
    }
  }
  return kept;
}

Shares mapped_shares(const std::map<pid_t, ProcessProfile>& processes, const Resident& levels) {
  std::map<std::uint64_t, const Shares*> largest;
  for (const auto& [pid, process] : processes) {
    for (const auto& [file, shares] : process.mapped()) {
      const Shares*& known = largest[file];
      if (!known || total_of(shares) > total_of(*known)) known = &shares;
    }
  }
  Shares all;
  for (const auto& [file, shares] : largest) add_to(all, *shares);
  const double left = scale_to_fit(all, double(levels.file + levels.shared));
  const double shared_left =
      std::clamp(double(levels.shared) - amount_of(all, RowKind::shared), 0.0, left);
  add_to(all, {RowKind::shared}, shared_left);
  add_to(all, {RowKind::files}, left - shared_left);
  return all;
}

}  // namespace hiwater
