#include "measure/host/ledger.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace hiwater {
namespace {

constexpr std::array kinds_of_page{&Resident::anonymous, &Resident::file, &Resident::shared};

Bytes sum_of(const std::vector<ProcessShare>& tree) {
  Bytes sum = 0;
  for (const ProcessShare& process : tree) sum += process.bytes;
  return sum;
}

/// A new anonymous page is the process's own. A newly mapped page of another kind may be one that
/// the tree holds already, so it earns nothing until a pass. Any page let go may have been freed.
Resident moved(Resident share, const Resident& before, const Resident& now, bool during_pass) {
  share.anonymous += now.anonymous - before.anonymous;
  for (const auto kind : {&Resident::file, &Resident::shared}) {
    // A page mapped in mid-pass may have been counted whole for a process read earlier.
    const Bytes change = now.*kind - before.*kind;
    share.*kind -= during_pass ? std::abs(change) : std::max<Bytes>(-change, 0);
  }
  for (const auto kind : kinds_of_page) share.*kind = std::clamp<Bytes>(share.*kind, 0, now.*kind);
  return share;
}

/// The tree holds at least as much of each kind of page as any one process does. That process is
/// credited with what the shares leave out, such as libraries that outsiders map too.
template <class Accounts>
void settle_credits(Accounts& accounts) {
  for (auto& [pid, account] : accounts) account.credit = account.share.total();
  for (const auto kind : kinds_of_page) {
    Bytes shares = 0;
    typename Accounts::mapped_type* largest = nullptr;
    for (auto& [pid, account] : accounts) {
      shares += account.share.*kind;
      if (!largest || account.memory.resident.*kind > largest->memory.resident.*kind) {
        largest = &account;
      }
    }
    if (largest) largest->credit += std::max<Bytes>(largest->memory.resident.*kind - shares, 0);
  }
}

}  // namespace

HostLedger::Account HostLedger::carry_forward(const Sighting& sighting, const Accounts& now) const {
  const Resident& resident = sighting.memory.resident;
  Account account{sighting.name, sighting.only_forked, sighting.memory};
  const auto before = accounts_.find(sighting.pid);
  const bool known = before != accounts_.end();
  if (!sighting.only_forked && (!known || before->second.only_forked)) {
    account.share.anonymous = resident.anonymous;  // Since exec, nothing is inherited.
  } else if (known) {
    account.share =
        moved(sighting.proportional_share.value_or(before->second.share),
              before->second.memory.resident, resident, sighting.proportional_share.has_value());
  } else if (const auto parent = now.find(sighting.parent); parent != now.end()) {
    // A fork cannot have inherited more than its parent ever had.
    account.share.anonymous =
        std::max<Bytes>(resident.anonymous - parent->second.memory.high_water, 0);
  }
  return account;
}

void HostLedger::find_spikes(Accounts& now) const {
  Bytes most_shared = 0;
  for (const auto& [pid, account] : now) {
    most_shared = std::max(most_shared, account.memory.resident.shared);
  }
  for (auto& [pid, account] : now) {
    const Resident& resident = account.memory.resident;
    const auto before = accounts_.find(pid);
    const bool known = before != accounts_.end();
    account.steady_credit = known ? std::min(before->second.credit, account.credit) : 0;
    // A fork's mark starts at what it inherited, which it may since have let go.
    if (known ? account.memory.high_water <= before->second.memory.high_water
              : account.only_forked) {
      continue;
    }
    // The mark does not tell what kind of page came and went, so leave out what may be others' too.
    const Resident earlier = known ? before->second.memory.resident : resident;
    const Bytes maybe_shared =
        most_shared - resident.shared + std::max<Bytes>(earlier.file - resident.file, 0);
    const Bytes maybe_inherited =
        known && account.only_forked
            ? std::max<Bytes>(earlier.anonymous - before->second.share.anonymous -
                                  (resident.anonymous - account.share.anonymous),
                              0)
            : 0;
    account.spike = std::max<Bytes>(
        account.memory.high_water - resident.total() - maybe_shared - maybe_inherited, 0);
  }
}

void HostLedger::note_departures(double seconds, const Accounts& now) {
  for (const auto& [pid, gone] : accounts_) {
    if (now.contains(pid)) continue;
    if (largest_departed_ && gone.memory.high_water <= largest_departed_->memory.high_water)
      continue;
    LastSight sight{
        pid, gone.memory, seconds_, seconds - seconds_, {{pid, gone.name, gone.credit}}};
    for (const auto& [other, account] : now) {
      sight.tree.push_back({other, account.name, account.steady_credit});
    }
    largest_departed_ = std::move(sight);
  }
}

void HostLedger::tick(double seconds, const std::vector<Sighting>& sightings) {
  Accounts now;
  for (const Sighting& sighting : sightings) now[sighting.pid] = carry_forward(sighting, now);
  settle_credits(now);
  find_spikes(now);
  note_departures(seconds, now);

  // Two spikes between the same ticks need not have overlapped, so only one of them counts, on top
  // of what the others held throughout.
  std::vector<ProcessShare> level;
  std::vector<ProcessShare> spike;
  std::size_t spiker = 0;
  Bytes spike_height = 0;
  ceiling_ = 0;
  for (const auto& [pid, account] : now) {
    const Bytes height = account.credit + account.spike - account.steady_credit;
    if (account.spike > 0 && height > spike_height) {
      spiker = spike.size();
      spike_height = height;
    }
    level.push_back({pid, account.name, account.credit});
    spike.push_back({pid, account.name, account.steady_credit});
    ceiling_ += account.memory.resident.total();
    if (account.memory.high_water > highest_water_) {
      highest_water_ = account.memory.high_water;
      offer(seconds, {{pid, account.name, highest_water_}});
    }
  }
  level_ = sum_of(level);
  offer(seconds, std::move(level));
  if (spike_height > 0) {
    spike[spiker].bytes += spike_height;
    offer(seconds, std::move(spike));
  }
  accounts_ = std::move(now);
  seconds_ = seconds;
}

void HostLedger::restart(std::optional<pid_t> reset_pid) {
  peak_ = recent_ = level_;
  largest_departed_.reset();
  highest_water_ = 0;
  for (auto& [pid, account] : accounts_) {
    if (pid == reset_pid) account.memory.high_water = account.memory.resident.total();
    highest_water_ = std::max(highest_water_, account.memory.high_water);
  }
}

void HostLedger::close(Bytes largest_process_bytes, const ProcessShare& command) {
  if (largest_process_bytes <= highest_water_) return;
  // Some process grew after we last saw it. The largest to have left is the one, if it can have
  // faulted the difference in before it went. Else it is one that we never saw.
  constexpr double most_bytes_a_second = 32.0 * gib;
  if (const auto& sight = largest_departed_) {
    const Bytes growth = largest_process_bytes - sight->memory.resident.total();
    const bool was_well_on_its_way = growth < sight->memory.high_water;
    if (was_well_on_its_way && double(growth) <= sight->unseen_seconds * most_bytes_a_second) {
      std::vector<ProcessShare> tree = sight->tree;
      tree.front().bytes += growth;
      offer(sight->seconds, std::move(tree));
    }
  }
  offer(seconds_, {{command.pid, command.name, largest_process_bytes}});
}

void HostLedger::offer(double seconds, std::vector<ProcessShare> tree) {
  const Bytes bytes = sum_of(tree);
  recent_ = std::max(recent_, bytes);
  if (bytes <= peak_) return;
  peak_ = bytes;
  peak_seconds_ = seconds;
  at_peak_ = std::move(tree);
}

std::vector<ProcessShare> HostLedger::processes_at_peak() const {
  std::vector<ProcessShare> tree = at_peak_;
  std::erase_if(tree, [](const ProcessShare& process) { return process.bytes == 0; });
  std::stable_sort(tree.begin(), tree.end(), [](auto& a, auto& b) { return a.bytes > b.bytes; });
  return tree;
}

}  // namespace hiwater
