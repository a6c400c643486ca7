#include "measure/host/between_ticks.hpp"

#include <algorithm>

namespace hiwater {
namespace {

const TreeMemory::ProcessUsage* earlier_self(const TreeMemory::UsageByPid& before,
                                             const TreeMemory::ProcessUsage& now) {
  return now.is_new ? nullptr : &before.at(now.seen.pid);
}

constexpr Bytes counters_drift = 512 * kib;

Bytes positive(Bytes bytes) { return std::max<Bytes>(bytes, 0); }

Bytes faulted_since(const TreeMemory::ProcessUsage* earlier, const TreeMemory::ProcessUsage& now) {
  return now.seen.faulted.value_or(0) - (earlier ? earlier->seen.faulted.value_or(0) : 0);
}

/// A fork's mark starts at what it inherited, which it may since have let go.
bool mark_has_risen(const TreeMemory::ProcessUsage* earlier, const TreeMemory::ProcessUsage& now) {
  return earlier ? now.seen.memory.high_water > earlier->seen.memory.high_water
                 : !now.seen.only_forked;
}

}  // namespace

Bytes steady_credit(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now) {
  const auto* earlier = earlier_self(before, now);
  return earlier ? std::min(earlier->credit, now.credit) : 0;
}

Bytes proven_spike(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now,
                   const TreeMemory& tree) {
  const auto* earlier = earlier_self(before, now);
  if (!mark_has_risen(earlier, now) || now.aliased > 0) return 0;
  const Resident& resident = now.seen.memory.resident;
  const Resident& was = (earlier ? earlier : &now)->seen.memory.resident;
  const Bytes height = now.seen.memory.high_water - resident.total();
  // The mark does not tell what kind of page came and went, so leave out what may be others' too.
  // Pages of files come many to a fault.
  const Bytes unseen = now.seen.memory.high_water - std::max(was.total(), resident.total());
  const bool may_be_a_file = 2 * faulted_since(earlier, now) < unseen;
  const Bytes maybe_shared = positive(tree.levels().shared - resident.shared) +
                             positive(was.file - resident.file) +
                             (may_be_a_file ? std::min(unseen, tree.mapped_data()) : 0);
  const Bytes maybe_inherited =
      earlier ? positive(was.anonymous - earlier->anonymous - (resident.anonymous - now.anonymous))
              : 0;
  return positive(height - maybe_shared - maybe_inherited);
}

Bytes possible_excursion(const TreeMemory::UsageByPid& before,
                         const TreeMemory::ProcessUsage& now) {
  const auto* earlier = earlier_self(before, now);
  const ProcessMemory& memory = now.seen.memory;
  const Bytes faulted = faulted_since(earlier, now);
  if (const auto replaced = before.find(now.seen.pid); !earlier && replaced != before.end()) {
    // An exec resets the mark, and the faults are all that is left of the old program's last
    // moments.
    const Bytes last_growth =
        faulted_since(&replaced->second, now) - (memory.high_water - memory.resident.file);
    if (last_growth > 4 * counters_drift) return replaced->second.credit + last_growth;
  }
  if (!earlier) {
    const Bytes height = memory.high_water - memory.resident.total();
    if (height <= counters_drift) return 0;
    return now.credit +
           (now.seen.only_forked ? std::min(height, positive(faulted - now.anonymous)) : height);
  }
  const Bytes was = earlier->seen.memory.resident.total();
  const Bytes top =
      mark_has_risen(earlier, now) ? memory.high_water : std::min(memory.high_water, was + faulted);
  const Bytes unseen = top - std::max(was, memory.resident.total());
  return unseen > counters_drift ? unseen + positive(memory.resident.anonymous -
                                                     earlier->seen.memory.resident.anonymous)
                                 : 0;
}

}  // namespace hiwater
