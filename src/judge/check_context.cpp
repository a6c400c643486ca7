#include "judge/check_context.hpp"

namespace hiwater {

void CheckContext::note_load_during(const Record& newest) {
  // Work that shares a core, or its caches, also needs more CPU time.
  constexpr double slowdown_by_sharing = 0.15;
  for (const Result& result : newest.results) {
    const Figure& cpu_time = result.figure(metric::cpu_time);
    if (!result.command || result.command->core_wait_seconds <= 0 || !cpu_time.is_known()) continue;
    const double more_cpu_time = slowdown_by_sharing * cpu_time.face_value();
    const auto key_of = [&](const char* name) {
      return Subject{result.name, result.params, name, unit::seconds}.key();
    };
    seconds_of_load[key_of(metric::cpu_time)] = more_cpu_time;
    seconds_of_load[key_of(metric::time)] = more_cpu_time + result.command->core_wait_seconds;
  }
}

double CheckContext::allowance_for_load(const Subject& subject) const {
  if (seconds_of_load.empty()) return 0;
  const auto found = seconds_of_load.find(subject.key());
  return found == seconds_of_load.end() ? 0 : found->second;
}

std::optional<std::size_t> accepted_state_of(const MachineHistory& machine,
                                             const CheckContext& context) {
  for (std::size_t state = machine.states.size(); state-- > 0;) {
    const std::optional<Commit>& commit = machine.states[state].commit;
    if (commit && !commit->dirty && context.accepted.contains(commit->hash)) return state;
  }
  return std::nullopt;
}

}  // namespace hiwater
