#include "ops/harness/cases.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <algorithm>

#include "base/text/vocabulary.hpp"
#include "measure/scope/monitor.hpp"
#include "ops/harness/case_group.hpp"
#include "ops/new_record.hpp"

namespace hiwater {
namespace {

void keep_matching(std::vector<PlannedCase>& cases, const std::string& pattern) {
  regex_t compiled;
  if (::regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Error(fmt::format("{}: '{}' is not a regular expression", vocabulary().filter, pattern));
  }
  std::vector<bool> is_kept(cases.size());
  for (const std::vector<std::size_t>& group : group_by_baseline(cases)) {
    for (const std::size_t index : group) {
      if (::regexec(&compiled, cases[index].title().c_str(), 0, nullptr, 0) == 0)
        is_kept[index] = is_kept[group.front()] = true;
    }
  }
  ::regfree(&compiled);
  const std::vector<PlannedCase> all = std::exchange(cases, {});
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (is_kept[index]) cases.push_back(all[index]);
  }
  if (cases.empty())
    throw Error(fmt::format("{}: no case matches '{}'", vocabulary().filter, pattern),
                fmt::format("{} shows the cases", vocabulary().list_cases));
}

}  // namespace

std::vector<PlannedCase> choose_cases(const CaseChoice& choice) {
  std::vector<PlannedCase> cases = plan_cases(choice.replaced_axes);
  if (cases.empty()) throw Error("this program has no cases", "register one with HIWATER_BENCH");
  if (choice.filter) keep_matching(cases, *choice.filter);
  return cases;
}

Record run_cases(const std::vector<PlannedCase>& cases, const CaseRunOptions& options,
                 const Feedback& feedback) {
  if (options.settings.device) select_device(*options.settings.device);
  const Reading<Gpus>& gpus = ScopeMonitor::of_this_process().gpus();
  Record record =
      options.describes_setup ? new_record(gpus ? gpus.value() : Gpus(), feedback) : Record{};
  const std::vector<std::vector<std::size_t>> group_indices = group_by_baseline(cases);
  const auto judged = std::count_if(group_indices.begin(), group_indices.end(),
                                    [](const auto& group) { return group.size() > 1; });
  std::vector<CaseGroup> groups;
  for (const std::vector<std::size_t>& group : group_indices) {
    std::vector<PlannedCase> members;
    members.reserve(group.size());
    for (const std::size_t index : group) members.push_back(cases[index]);
    groups.emplace_back(std::move(members), options.threshold, judged);
  }

  const auto steps = static_cast<int>(std::min(double(groups.size()) * options.rounds, 1e9));
  for (int round = 0, done = 0; round < options.rounds; ++round) {
    for (CaseGroup& group : groups) {
      feedback.progress({done++, steps, group.title()});
      group.run_round(options.settings);
    }
  }

  record.results.resize(cases.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    std::vector<Result> results = groups[group].results();
    for (std::size_t member = 0; member < results.size(); ++member)
      record.results[group_indices[group][member]] = std::move(results[member]);
  }
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (cases[index].spec->only)
      record.results[index].warnings.emplace_back("marked only(), so other cases did not run");
  }
  return record;
}

Gate gate_of_baselines(const Record& record) {
  std::vector<Gate> parts;
  for (const Result& result : record.results) {
    if (!result.baseline) continue;
    const BaselineVerdict& judgement = *result.baseline;
    parts.push_back(judgement.outcome == name_of(Outcome::worse) ? Gate::failed
                    : !judgement.low || judgement.may_be_worse   ? Gate::unknown
                                                                 : Gate::passed);
  }
  return gate_of_all(parts);
}

}  // namespace hiwater
