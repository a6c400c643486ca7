#include "measure/host/tree_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace hiwater {
namespace {

using ProcessUsage = TreeMemory::ProcessUsage;

Bytes above(Bytes a, Bytes b) { return std::max<Bytes>(a - b, 0); }
const Resident& resident_of(const ProcessUsage& account) { return account.seen.memory.resident; }

/// A fault either makes a process grow, or copies an inherited page, or takes one that is freed
/// again.
Bytes unexplained_faults(const ProcessSample& before, const ProcessSample& now) {
  if (!now.faulted) return now.memory.resident.anonymous;
  const auto growth = [&](Bytes Resident::*kind) {
    return above(now.memory.resident.*kind, before.memory.resident.*kind);
  };
  constexpr int file_pages_a_fault = 16;
  return above(*now.faulted - before.faulted.value_or(0),
               growth(&Resident::anonymous) + growth(&Resident::shared) +
                   growth(&Resident::file) / file_pages_a_fault);
}

bool is_another_program(const ProcessSample& before, const ProcessSample& now) {
  if (before.only_forked && !now.only_forked) return true;
  if (before.stack_address != 0 && now.stack_address != 0)
    return before.stack_address != now.stack_address;
  return before.name != now.name && now.memory.high_water < before.memory.high_water;
}

/// The tree holds at least as much of a kind of page as any one process does. That process is
/// credited with what the shares leave out. Returns the level.
Bytes credit_the_largest(TreeMemory::UsageByPid& accounts, Bytes Resident::*kind, Bytes shares) {
  ProcessUsage* largest = nullptr;
  for (auto& [pid, account] : accounts) {
    if (account.aliased > 0 && kind != &Resident::anonymous) continue;
    if (!largest || resident_of(account).*kind > resident_of(*largest).*kind) largest = &account;
  }
  const Bytes more = largest ? above(resident_of(*largest).*kind, shares) : 0;
  if (largest) largest->credit += more;
  return shares + more;
}

/// The same for anonymous pages, where what the other processes have to themselves comes on top.
/// A pass misses some of the common pages if a fork lets go of them meanwhile, and this restores
/// them.
Bytes credit_the_largest_sharer(TreeMemory::UsageByPid& accounts, Bytes shares) {
  const auto common_to = [](const ProcessUsage& account) {
    return resident_of(account).anonymous - account.exclusive;
  };
  ProcessUsage* largest = nullptr;
  Bytes exclusive = 0;
  for (auto& [pid, account] : accounts) {
    exclusive += account.exclusive;
    if (!largest || common_to(account) > common_to(*largest)) largest = &account;
  }
  const Bytes more = largest ? above(exclusive + common_to(*largest), shares) : 0;
  if (largest) largest->credit += more;
  return shares + more;
}

}  // namespace

ProcessUsage TreeMemory::open_account(const ProcessSample& seen, UsageByPid& now) {
  const Resident& resident = seen.memory.resident;
  ProcessUsage account{.seen = seen, .file = {0, resident.file}, .shared = {0, resident.shared}};
  const auto parent = now.find(seen.parent);
  if (!seen.only_forked) {
    account.family = ++families_;
    account.anonymous = account.exclusive = resident.anonymous;
  } else if (parent == now.end()) {
    unowned_.anonymous += resident.anonymous;
  } else {
    // A fork cannot have inherited more than its parent ever had.
    const ProcessMemory& source = parent->second.seen.memory;
    account.family = parent->second.family;
    account.anonymous = account.exclusive = above(
        resident.anonymous, source.high_water - source.resident.file - source.resident.shared);
    const Bytes growth = above(resident.anonymous, source.resident.anonymous);
    account.unexplained =
        above(std::max(seen.faulted.value_or(resident.anonymous), growth), account.anonymous);
    parent->second.exclusive = 0;
  }
  return account;
}

/// The pages that go are taken to be those that came last.
void TreeMemory::follow_mapping(Claim& claim, Bytes change) {
  const Bytes of_checked = std::min(above(-change, claim.unchecked), claim.share);
  claim.unchecked = above(claim.unchecked, -change);
  claim.share -= of_checked;
  unmapped_since_pass_ += of_checked;
  unowned_.mapped += of_checked;
}

ProcessUsage TreeMemory::carry_forward(ProcessUsage account, const ProcessSample& seen) {
  const Resident before = resident_of(account);
  const Resident& now = seen.memory.resident;
  const Bytes change = now.anonymous - before.anonymous;
  unowned_.anonymous +=
      std::min(above(-change, account.exclusive), account.anonymous - account.exclusive);
  account.anonymous = above(account.anonymous, -change);
  account.exclusive = above(account.exclusive, -change);
  account.unexplained += unexplained_faults(account.seen, seen);
  follow_mapping(account.file, now.file - before.file);
  follow_mapping(account.shared, now.shared - before.shared);
  lost_doubt_ +=
      std::min(above(before.file + before.shared, now.file + now.shared), account.doubt.mapped);
  account.seen = seen;
  account.is_new = false;
  return account;
}

void TreeMemory::close_account(const ProcessUsage& gone) {
  unowned_.anonymous += gone.anonymous - gone.exclusive;
  unowned_.mapped += above(gone.file.share, gone.seen.memory.code) + gone.shared.share;
  unmapped_since_pass_ += gone.file.share + gone.shared.share;
  lost_doubt_ += gone.doubt.total();
}

void TreeMemory::apply_anonymous_pass(const UsageByPid& before) {
  // Shares add up only if all who have a page were read, and none came or went meanwhile.
  bool is_whole = true;
  Bytes unsettled = 0;
  for (const auto& [pid, account] : before) {
    if (!accounts_.contains(pid) && may_share_anonymous_pages(pid))
      unsettled += resident_of(account).anonymous;
  }
  for (const auto& [pid, account] : accounts_) {
    if (account.is_new && (account.seen.only_forked || before.contains(pid)))
      unsettled += resident_of(account).anonymous;
    if (!account.is_new && !account.seen.anonymous_share && may_share_anonymous_pages(pid))
      is_whole = false;
    // Those who were read before it let go of common pages were given too small a share of them.
    if (!account.is_new && account.seen.anonymous_share) {
      const Bytes least =
          std::min(resident_of(account).anonymous, account.seen.anonymous_share->resident);
      unsettled += above(resident_of(before.at(pid)).anonymous - before.at(pid).exclusive, least);
    }
  }

  Bytes found = 0;
  Bytes unexplained = 0;
  for (auto& [pid, account] : accounts_) {
    const auto& read = account.seen.anonymous_share;
    if (!read || account.is_new) continue;
    const Bytes since = resident_of(account).anonymous - read->resident;
    account.exclusive = above(read->exclusive, -since);
    const Bytes share = is_whole ? above(read->proportional, -since)
                                 : std::max(account.anonymous, account.exclusive);
    found += share - std::exchange(account.anonymous, share);
    const Bytes earlier = before.at(pid).unexplained;
    unexplained += earlier;
    account.in_last_pass = account.unexplained = above(account.unexplained, earlier);
  }

  // What a process was read to have to itself, it now shares with any fork that it has made since.
  for (const auto& [pid, account] : accounts_) {
    if (account.is_new && account.seen.only_forked && accounts_.contains(account.seen.parent))
      accounts_.at(account.seen.parent).exclusive = 0;
  }

  // A yield says something only of work that goes on, in amounts that the counters' errors do not
  // swamp.
  const auto part = [&](Bytes bytes) {
    return std::clamp(double(bytes) / double(unexplained), 0.0, 1.0);
  };
  yields_[0] = std::exchange(yields_[1], std::nullopt);
  if (is_whole && unexplained >= 4 * mib)
    yields_[1].emplace(part(found - unowned_.anonymous), part(found));
  unowned_.anonymous = unsettled + (is_whole ? 0 : above(unowned_.anonymous, found));
}

void TreeMemory::apply_mapped_pass(const UsageByPid& before) {
  unowned_.mapped = unmapped_since_pass_ = 0;
  open_files_at_pass_ = open_files_;
  for (const auto& [pid, account] : before) {
    // It may have been the first to count pages that others have too.
    if (!accounts_.contains(pid))
      unmapped_since_pass_ += resident_of(account).file + resident_of(account).shared;
  }
  for (auto& [pid, account] : accounts_) {
    const Resident& now = resident_of(account);
    const auto& read = account.seen.mapped_share;
    if (!read || account.is_new) {
      account.file = {0, now.file};
      account.shared = {0, now.shared};
      continue;
    }
    const Resident& earlier = resident_of(before.at(pid));
    const auto claim = [](Bytes share, Bytes was, Bytes is) {
      return Claim{std::min(share, is), above(is, was)};
    };
    account.file = claim(read->file, earlier.file, now.file);
    account.shared = claim(read->shared, earlier.shared, now.shared);
    account.shared.unchecked =
        std::min(account.shared.unchecked + read->in_open_files, now.shared - account.shared.share);
    account.in_open_files = read->in_open_files;
    // A loader maps a few pages of each library twice.
    if (read->aliased > 2 * mib) account.aliased = std::max(account.aliased, read->aliased);
  }
}

bool TreeMemory::may_share_anonymous_pages(pid_t pid) const {
  const auto account = accounts_.find(pid);
  return account == accounts_.end() || family_sizes_.contains(0) ||
         family_sizes_.at(account->second.family) > 1;
}

void TreeMemory::reset_mark(pid_t pid) {
  if (const auto account = accounts_.find(pid); account != accounts_.end())
    account->second.seen.memory.high_water = resident_of(account->second).total();
}

/// The last of a family has all of its pages to itself.
void TreeMemory::settle_families() {
  bool any_shares = false;
  for (auto& [pid, account] : accounts_) {
    if (may_share_anonymous_pages(pid)) {
      any_shares = true;
      continue;
    }
    const Bytes all = resident_of(account).anonymous;
    unowned_.anonymous = above(unowned_.anonymous, all - account.anonymous);
    account.anonymous = account.exclusive = all;
    account.unexplained = 0;
  }
  if (any_shares) return;
  unowned_.anonymous = 0;
  yields_ = {};
}

void TreeMemory::settle_credits() {
  Resident shares;
  for (auto& [pid, account] : accounts_) {
    const Resident own{account.anonymous, account.file.share,
                       account.shared.share + account.seen.first_to_open};
    account.credit = own.total();
    shares += own;
  }
  // An orphan may share pages that another process is taken to have to itself.
  const bool has_orphans = family_sizes_.contains(0);
  levels_ = {has_orphans ? credit_the_largest(accounts_, &Resident::anonymous, shares.anonymous)
                         : credit_the_largest_sharer(accounts_, shares.anonymous),
             credit_the_largest(accounts_, &Resident::file, shares.file),
             credit_the_largest(accounts_, &Resident::shared, shares.shared)};
  shares_ = shares;
}

void TreeMemory::weigh_doubts() {
  const bool is_steady = yields_[0] && yields_[1];
  const double least_yield = is_steady ? std::min(yields_[0]->first, yields_[1]->first) : 0;
  const double most_yield =
      is_steady ? std::min(1.25 * std::max(yields_[0]->second, yields_[1]->second), 1.0) : 1;
  std::array<Bytes, 2> most_files{};
  mapped_data_ = 0;
  for (const auto& [pid, account] : accounts_) {
    mapped_data_ = std::max(mapped_data_, resident_of(account).file - account.seen.memory.code);
    most_files[1] = std::max(most_files[1], std::min(most_files[0], resident_of(account).file));
    most_files[0] = std::max(most_files[0], resident_of(account).file);
  }

  presumed_ = 0;
  Resident sizes{.shared = open_files_};
  Resident likely = shares_;
  Resident possible = shares_;
  for (auto& entry : accounts_) {
    ProcessUsage& account = entry.second;
    const Resident& resident = resident_of(account);
    const auto copies = [&](double yield, Bytes left_out = 0) {
      return std::min(static_cast<Bytes>(yield * double(above(account.unexplained, left_out))),
                      resident.anonymous - account.exclusive);
    };
    // Code is taken to be what others have too, and shared memory to be in the files that are open.
    const Bytes others_files = most_files[resident.file == most_files[0] ? 1 : 0];
    const Bytes checked = resident.file - account.file.unchecked;
    const Bytes file = above(account.file.unchecked,
                             above(std::min(account.seen.memory.code, others_files), checked));
    const Bytes still_open = above(account.in_open_files, above(open_files_at_pass_, open_files_));
    const Bytes shared =
        above(account.shared.unchecked, std::max(account.seen.open_files, still_open));
    account.presumed = copies(least_yield, account.in_last_pass);
    account.most_yield = most_yield;
    account.doubt = {copies(most_yield), file + shared};
    presumed_ += account.presumed;
    sizes += resident;
    likely += {account.doubt.anonymous, file, shared};
    possible += {copies(1), account.file.unchecked, above(account.shared.unchecked, still_open)};
  }

  // No more than if nothing were shared at all.
  const auto beyond_the_level = [&](const Resident& most, Bytes unowned_mapped) {
    const auto gap = [&](Bytes Resident::*kind) {
      return above(std::min(most.*kind, sizes.*kind), levels_.*kind);
    };
    const Bytes mapped_levels = levels_.file + levels_.shared;
    return Uncertainty{
        above(std::min(most.anonymous + unowned_.anonymous, sizes.anonymous), levels_.anonymous),
        std::min(gap(&Resident::file) + gap(&Resident::shared) + unowned_mapped,
                 above(sizes.file + sizes.shared, mapped_levels))};
  };
  doubt_ = beyond_the_level(likely, unowned_.mapped);
  presumed_ = std::min(presumed_, doubt_.anonymous);
  room_ = beyond_the_level(possible, unmapped_since_pass_);
}

TreeMemory::UsageByPid TreeMemory::update(const TreeSample& tree_sample) {
  lost_doubt_ = open_files_ = 0;
  UsageByPid now;
  for (const ProcessSample& seen : tree_sample.processes) {
    const auto known = accounts_.find(seen.pid);
    const bool goes_on = known != accounts_.end() && !is_another_program(known->second.seen, seen);
    now.emplace(seen.pid, goes_on ? carry_forward(known->second, seen) : open_account(seen, now));
    open_files_ += seen.first_to_open;
  }
  UsageByPid before = std::exchange(accounts_, std::move(now));
  for (const auto& [pid, account] : before) {
    if (const auto same = accounts_.find(pid); same == accounts_.end() || same->second.is_new)
      close_account(account);
  }
  family_sizes_.clear();
  for (const auto& [pid, account] : accounts_) ++family_sizes_[account.family];
  settle_families();
  settle_credits();

  const Bytes without_passes = level();
  if (tree_sample.after_anonymous_pass) apply_anonymous_pass(before);
  if (tree_sample.after_mapped_pass) apply_mapped_pass(before);
  if (tree_sample.after_anonymous_pass || tree_sample.after_mapped_pass) {
    settle_families();
    settle_credits();
  }
  found_ = above(level(), without_passes);
  weigh_doubts();
  return before;
}

}  // namespace hiwater
