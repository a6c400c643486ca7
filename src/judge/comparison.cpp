#include "judge/comparison.hpp"

#include <algorithm>

namespace hiwater {

std::size_t Comparison::count(Outcome outcome) const {
  return std::ranges::count(verdicts, outcome, &Verdict::outcome);
}

bool Comparison::has_judged_anything() const {
  return std::ranges::any_of(verdicts, [](const Verdict& verdict) {
    return verdict.low || verdict.outcome != Outcome::unsure;
  });
}

std::size_t Comparison::count_lasting_failures() const {
  if (!is_of_base_branch) return 0;
  return std::ranges::count_if(steps, &LastingRegression::is_confirmed) +
         std::ranges::count_if(drifts, &LastingRegression::is_confirmed);
}

Gate Comparison::gate(bool is_strict) const {
  std::vector<Gate> parts;
  parts.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts) parts.push_back(verdict.gate());
  const auto add_if = [&](bool condition, Gate gate) {
    if (condition) parts.push_back(gate);
  };
  add_if(has_broken_a_case || count_lasting_failures() > 0, Gate::failed);
  add_if(!has_judged_anything(), has_declared_start ? Gate::passed : Gate::unknown);
  add_if(is_in_doubt || !std::ranges::all_of(failed, &UnjudgedCase::is_fixed), Gate::unknown);
  add_if(std::ranges::any_of(vanished, &UnjudgedCase::may_have_broken), Gate::unknown);
  add_if(is_strict && (count(Outcome::unsure) > 0 || !vanished.empty() || !alerts.empty()),
         Gate::unknown);
  return gate_of_all(parts);
}

void Comparison::add_doubt(std::string alert) {
  is_in_doubt = true;
  alerts.push_back(std::move(alert));
}

void Comparison::doubt_work_elsewhere(const std::vector<Result>& results) {
  for (const Result& result : results) {
    if (!has_work_elsewhere(result)) continue;
    for (Verdict& verdict : verdicts) {
      if (verdict.subject.name != result.name || verdict.subject.unit != unit::bytes ||
          verdict.outcome != Outcome::unsure)
        continue;
      verdict.may_be_worse = true;
      verdict.reason = std::string(work_elsewhere) + "; run hiwater where the work runs";
    }
  }
}

void Comparison::list_failures_of(const Record& record) {
  for (const Result& result : record.results) {
    // A command of which only some runs failed has figures, and a message.
    if (result.status == Status::failed || (result.command && result.command->exit_status != 0))
      failed.push_back({result.name, result.params, result.message});
  }
}

}  // namespace hiwater
