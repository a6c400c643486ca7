#include "judge/check_context.hpp"

namespace hiwater {

void CheckContext::add_load_allowances(const Record& newest) {
  // Work that shares a core, or its caches, also needs more CPU time.
  constexpr double slowdown_by_sharing = 0.15;
  for (const Result& result : newest.results) {
    const Figure& cpu_time = result.figure(metric::cpu_time);
    if (!result.command || result.command->core_wait_seconds <= 0 || !cpu_time.is_known()) continue;
    const double extra_cpu_seconds = slowdown_by_sharing * cpu_time.face_value();
    const auto key_of = [&](const char* name) {
      return Subject{result.name, result.params, name, unit::seconds}.key();
    };
    load_allowance_seconds[key_of(metric::cpu_time)] = extra_cpu_seconds;
    load_allowance_seconds[key_of(metric::time)] =
        extra_cpu_seconds + result.command->core_wait_seconds;
  }
}

double CheckContext::allowance_for_load(const Subject& subject) const {
  if (load_allowance_seconds.empty()) return 0;
  const auto found = load_allowance_seconds.find(subject.key());
  return found == load_allowance_seconds.end() ? 0 : found->second;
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
