#include "measure/host/between_ticks.hpp"

#include <algorithm>

namespace hiwater {
namespace {

const TreeMemory::ProcessUsage* previous_usage(const TreeMemory::UsageByPid& before,
                                               const TreeMemory::ProcessUsage& now) {
  return now.is_new ? nullptr : &before.at(now.seen.pid);
}

constexpr Bytes rss_counter_error = 512 * kib;  // The kernel batches RSS updates for each CPU.

Bytes positive(Bytes bytes) { return std::max<Bytes>(bytes, 0); }

Bytes faulted_since(const TreeMemory::ProcessUsage* earlier, const TreeMemory::ProcessUsage& now) {
  return now.seen.faulted.value_or(0) - (earlier ? earlier->seen.faulted.value_or(0) : 0);
}

/// A new fork's VmHWM starts at the RSS that it inherited, so it proves no spike.
bool high_water_rose(const TreeMemory::ProcessUsage* earlier, const TreeMemory::ProcessUsage& now) {
  return earlier ? now.seen.memory.high_water > earlier->seen.memory.high_water
                 : !now.seen.forked_without_exec;
}

}  // namespace

Bytes steady_bytes(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now) {
  const auto* earlier = previous_usage(before, now);
  return earlier ? std::min(earlier->attributed, now.attributed) : 0;
}

Bytes proven_spike(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now,
                   const TreeMemory& tree) {
  const auto* earlier = previous_usage(before, now);
  if (!high_water_rose(earlier, now) || now.aliased > 0) return 0;
  const Resident& resident = now.seen.memory.resident;
  const Resident& was = (earlier ? earlier : &now)->seen.memory.resident;
  const Bytes height = now.seen.memory.high_water - resident.total();
  // VmHWM does not tell what kind of page came and went, so leave out pages that other processes
  // may share. Few faults for the size suggest a file, since one fault maps many file pages.
  const Bytes unseen = now.seen.memory.high_water - std::max(was.total(), resident.total());
  const bool may_be_a_file = 2 * faulted_since(earlier, now) < unseen;
  const Bytes maybe_shared = positive(tree.levels().shared - resident.shared) +
                             positive(was.file - resident.file) +
                             (may_be_a_file ? std::min(unseen, tree.mapped_data()) : 0);
  const Bytes maybe_inherited =
      earlier ? positive(was.anonymous - earlier->anon_pss - (resident.anonymous - now.anon_pss))
              : 0;
  return positive(height - maybe_shared - maybe_inherited);
}

Bytes growth_before_exec(const TreeMemory::ProcessUsage& replaced,
                         const TreeMemory::ProcessUsage& now) {
  const ProcessMemory& memory = now.seen.memory;
  return positive(faulted_since(&replaced, now) - (memory.high_water - memory.resident.file));
}

Bytes max_spike(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now) {
  const auto* earlier = previous_usage(before, now);
  const ProcessMemory& memory = now.seen.memory;
  const Bytes faulted = faulted_since(earlier, now);
  if (const auto replaced = before.find(now.seen.pid); !earlier && replaced != before.end()) {
    const Bytes last_growth = growth_before_exec(replaced->second, now);
    if (last_growth > 4 * rss_counter_error) return replaced->second.attributed + last_growth;
  }
  if (!earlier) {
    const Bytes height = memory.high_water - memory.resident.total();
    if (height <= rss_counter_error) return 0;
    return now.attributed + (now.seen.forked_without_exec
                                 ? std::min(height, positive(faulted - now.anon_pss))
                                 : height);
  }
  const Resident& was = earlier->seen.memory.resident;
  const Bytes top = high_water_rose(earlier, now)
                        ? memory.high_water
                        : std::min(memory.high_water, was.total() + faulted);
  const Bytes anonymous_growth = memory.resident.anonymous - was.anonymous;
  // Freeing inherited pages lowers RSS but not the tree's level, so a spike can hide in their
  // place.
  const Bytes freed_inherited =
      std::min({positive(-anonymous_growth), was.anonymous - earlier->exclusive,
                positive(faulted - positive(top - was.total()))});
  const Bytes unseen = top - std::max(was.total(), memory.resident.total()) + freed_inherited;
  return unseen > rss_counter_error ? unseen + positive(anonymous_growth) : 0;
}

}  // namespace hiwater
