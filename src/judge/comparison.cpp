#include "judge/comparison.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace hiwater {
namespace {

/// Recognises a benchmark harness by its command line, since a stored record has no output.
bool starts_a_harness(const std::vector<std::string>& arguments) {
  const std::string line = " " + join(arguments, " ") + " ";
  const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
  constexpr std::array marks{"cargo bench ",      " -test.bench", " --codspeed", " --benchmark_",
                             " --benchmark-only", " -m timeit ",  " -m pyperf "};
  return (has("go test ") && has(" -bench")) || std::ranges::any_of(marks, has);
}

}  // namespace

std::size_t Comparison::count(Outcome outcome) const {
  return std::ranges::count(verdicts, outcome, &Verdict::outcome);
}

bool Comparison::has_judged_anything() const {
  return std::ranges::any_of(verdicts, [](const Verdict& verdict) {
    return verdict.low || verdict.outcome != Outcome::unsure;
  });
}

std::size_t Comparison::count_lasting(Outcome outcome) const {
  const auto counts = [&](const LastingRegression& item) {
    return is_on_base_branch && item.is_confirmed && item.outcome == outcome;
  };
  return std::ranges::count_if(steps, counts) + std::ranges::count_if(drifts, counts);
}

Gate Comparison::gate(bool is_strict) const {
  std::vector<Gate> parts;
  parts.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts) parts.push_back(verdict.gate());
  const auto add_if = [&](bool condition, Gate gate) {
    if (condition) parts.push_back(gate);
  };
  add_if(has_new_failure || count_lasting(Outcome::worse) > 0, Gate::failed);
  add_if(count_lasting(Outcome::changed) > 0, Gate::unknown);
  add_if(!has_judged_anything(), has_accepted_start ? Gate::passed : Gate::unknown);
  add_if(is_inconclusive || !std::ranges::all_of(failed, &UnjudgedCase::is_fixed), Gate::unknown);
  add_if(std::ranges::any_of(vanished, &UnjudgedCase::may_have_broken), Gate::unknown);
  add_if(is_strict && (count(Outcome::unsure) > 0 || !vanished.empty() || !alerts.empty()),
         Gate::unknown);
  return gate_of_all(parts);
}

void Comparison::mark_inconclusive(std::string alert) {
  is_inconclusive = true;
  alerts.push_back(std::move(alert));
}

void Comparison::make_unrepresentative_verdicts_unsure(const std::vector<Result>& results) {
  for (const Result& result : results) {
    const bool is_client = has_work_outside_tree(result);
    const bool is_harness = result.command && starts_a_harness(result.command->arguments);
    if (!is_client && !is_harness) continue;
    for (Verdict& verdict : verdicts) {
      if (verdict.subject.name != result.name || verdict.outcome == Outcome::worse) continue;
      const bool is_size = verdict.subject.unit == unit::bytes;
      if (!(is_size ? is_client : is_harness)) continue;
      verdict.outcome = Outcome::unsure;
      verdict.may_be_worse = true;
      verdict.reason =
          is_size ? std::string(work_outside_tree_reason) + "; run hiwater where the work runs"
                  : "a benchmark harness runs for a set time however fast the code "
                    "is; compare the results that it writes";
    }
  }
}

void Comparison::detect_new_failures(const std::vector<Record>& base_records) {
  Comparison base_failures;
  for (const Record& record : base_records) base_failures.add_failures_of(record);
  std::unordered_set<std::string> known;
  for (const UnjudgedCase& item : base_failures.failed)
    known.insert(case_key({item.name, item.params}));
  has_new_failure = std::ranges::any_of(failed, [&](const UnjudgedCase& item) {
    return !known.contains(case_key({item.name, item.params}));
  });
}

void Comparison::add_failures_of(const Record& record) {
  for (const Result& result : record.results) {
    // A command that failed in only some runs has figures too, but is still listed.
    if (result.status == Status::failed || (result.command && result.command->exit_status != 0))
      failed.push_back({result.name, result.params, result.message});
  }
}

}  // namespace hiwater
