#include "ops/harness/case_group.hpp"

#include <algorithm>

#include "base/system/clock.hpp"
#include "bench/rounds.hpp"

namespace hiwater {
namespace {

/// Cases are named by index, because two cases may have the same title.
std::vector<Contrast> contrasts_among(std::size_t cases) {
  std::vector<std::string> numbers(cases);
  for (std::size_t index = 0; index < cases; ++index) numbers[index] = std::to_string(index);
  return contrasts_of(numbers, {metric::gpu_time, metric::time});
}

}  // namespace

CaseGroup::CaseGroup(std::vector<PlannedCase> cases, double threshold, std::size_t siblings)
    : cases_(std::move(cases)),
      pairs_(contrasts_among(cases_.size()), threshold, siblings),
      rounds_(cases_.size()),
      has_interference_(cases_.size()) {}

/// If a case and its baseline both have a GPU time, their wall time is not judged.
void CaseGroup::add_pairs(std::vector<Result> round) {
  for (std::size_t index = 1; index < round.size(); ++index) {
    if (round.front().figure(metric::gpu_time).is_known() &&
        round[index].figure(metric::gpu_time).is_known())
      std::erase_if(round[index].metrics, [](auto& one) { return one.name == metric::time; });
  }
  pairs_.add(round);
}

/// A suspect differs from the baseline during warm-up, but not once both are set up. A jump in the
/// machine's speed looks the same, so only a case that does this three times in a row is flagged.
void CaseGroup::confirm_interference(std::vector<bool> suspects, const CaseSettings& settings) {
  const StoppingRule stop_at_once{[](const std::vector<Result>&) {}, [] { return true; }};
  for (int attempt = 0; attempt < 2 && std::count(suspects.begin(), suspects.end(), true) > 0;
       ++attempt) {
    const GroupRun run = run_group(cases_, settings, stop_at_once);
    for (std::size_t index = 0; index < cases_.size(); ++index)
      suspects[index] = suspects[index] && run.setups_may_interfere[index];
  }
  for (std::size_t index = 0; index < cases_.size(); ++index)
    has_interference_[index] = has_interference_[index] || suspects[index];
}

void CaseGroup::run_round(const CaseSettings& settings) {
  const auto has_failed = [](const std::vector<Result>& results) {
    return !results.empty() && results.back().status != Status::ok;
  };
  if (std::all_of(rounds_.begin(), rounds_.end(), has_failed)) return;
  if (rounds_.front().empty()) start_seconds_ = monotonic_seconds();
  GroupRun run = run_group(cases_, settings,
                           {[&](const std::vector<Result>& round) { add_pairs(round); },
                            [&] { return pairs_.has_enough_rounds(); }});
  end_seconds_ = monotonic_seconds();
  for (std::size_t index = 0; index < cases_.size(); ++index)
    rounds_[index].push_back(std::move(run.results[index]));
  confirm_interference(std::move(run.setups_may_interfere), settings);
}

BaselineVerdict CaseGroup::verdict_on(std::size_t index, const std::vector<Result>& results) const {
  const detail::CaseSpec& spec = *cases_.front().spec;
  BaselineVerdict judgement{.axis = spec.baseline.value().first,
                            .value = spec.baseline.value().second,
                            .metric = metric::time,
                            .outcome = name_of(Outcome::unsure),
                            .reason = "its baseline has no figure"};
  if (results.front().status != Status::ok) return judgement;
  if (has_interference_[index]) {
    judgement.reason =
        "it differs from its baseline only until both are set up, so a set-up seems to change what "
        "the other runs; move that into the prepare of run_each";
    return judgement;
  }
  for (const Verdict& verdict : pairs_.comparison().verdicts) {
    if (verdict.subject.name != std::to_string(index)) continue;
    judgement = {judgement.axis, judgement.value, verdict.subject.metric,  verdict.ratio,
                 verdict.low,    verdict.high,    name_of(verdict.outcome)};
    judgement.reason = verdict.reason;
    judgement.may_be_worse = verdict.may_be_worse;
    if (verdict.outcome == Outcome::unsure && spec.plan.iterations && !verdict.is_final)
      judgement.reason = "give it more iterations";
    break;
  }
  return judgement;
}

std::vector<Result> CaseGroup::results() const {
  std::vector<Result> results;
  results.reserve(rounds_.size());
  for (const std::vector<Result>& case_rounds : rounds_)
    results.push_back(pooled_rounds(case_rounds, end_seconds_ - start_seconds_));
  for (std::size_t index = 1; index < results.size(); ++index) {
    if (results[index].status == Status::ok) results[index].baseline = verdict_on(index, results);
    if (has_interference_[index])
      results.front().warnings.emplace_back(
          "its figure may be that of a case which was set up later");
  }
  return results;
}

}  // namespace hiwater
