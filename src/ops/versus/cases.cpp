// `compare_cases`: paired rounds in which the results that two benchmark programs write are
// compared case by case. Every round starts a new process for each side.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"
#include "ops/versus/sides.hpp"
#include "stats/round_limits.hpp"

namespace hiwater {
namespace {

// Memory layout differs between processes and affects timings, so a verdict needs several.
constexpr std::size_t min_processes = 10;

using CasesByKey = std::map<std::string, const Result*>;

/// Each key ends in an occurrence number, to tell apart cases with the same name and parameters.
CasesByKey cases_in_focus(const WrittenCases& written, const Focus& focus) {
  CasesByKey cases;
  std::map<std::string, int> seen;
  for (const Result& result : written.cases) {
    const std::string key = case_key(result);
    if ((focus.case_key.empty() || key == focus.case_key) &&
        contains_pattern(title_of(result), focus.case_pattern))
      cases.emplace(key + std::to_string(seen[key]++), &result);
  }
  return cases;
}

/// Whether CPU time cannot stand in for the case's wall time, which a shared core makes
/// meaningless.
bool needs_wall_time(const Result& result) {
  return !result.figure(metric::cpu_time).is_known() ||
         result.figure(metric::gpu_time).is_known() ||
         result.name.find("/manual_time") != std::string::npos;
}

/// The metrics to compare: `wanted` if given, else time and memory, else every metric that can be
/// judged. `time_metric` is wall time or CPU time, or empty to compare no time.
std::vector<Contrast> contrasts_of_case(const Result& result, const Source& source,
                                        const std::string& wanted, std::string_view time_metric) {
  const std::set<std::string_view> usual{
      time_metric,       time_metric.empty() ? "" : metric::gpu_time,
      metric::host_peak, metric::host_growth,
      metric::gpu_peak,  metric::gpu_growth};
  const bool is_usual = std::ranges::any_of(result.metrics, [&](const Metric& one) {
    return usual.contains(one.name) || one.name == metric::time;
  });
  std::vector<Contrast> contrasts;
  for (const Metric& one : result.metrics) {
    const Subject subject = subject_of(source, result, one);
    const bool is_chosen =
        wanted.empty() ? !is_usual || usual.contains(one.name) : one.name == wanted;
    if (is_chosen && subject.is_judged()) contrasts.push_back({1, subject});
  }
  return contrasts;
}

class CaseComparer {
 public:
  CaseComparer(ComparedWork& work, const std::vector<Side>& sides, const VersusOptions& options,
               std::size_t workload_count, Comparison& comparison)
      : work_(work),
        sides_(sides),
        options_(options),
        workload_count_(workload_count),
        comparison_(comparison) {}

  /// Runs rounds until the workload's verdicts are decided or time is up. One run may report
  /// further cases, such as a baseline, which are judged too.
  void judge(const std::string& workload) {
    pairs_.clear();
    const Stopwatch clock;
    const stats::RoundLimits limits{.time_limit_seconds = options_.time_limit_seconds,
                                    .min_rounds = min_paired_rounds,
                                    .early_rounds = min_processes};
    const auto are_decided = [this] {
      // Every case is asked, since the question also updates its state.
      const auto is_decided = [](auto& entry) { return entry.second.has_enough_rounds(); };
      return std::ranges::count_if(pairs_, is_decided) == std::ssize(pairs_);
    };
    for (std::size_t round = 1; run_round(workload); ++round) {
      if (limits.should_end(round, clock.seconds(), are_decided)) break;
    }
    for (const auto& [key, rounds] : pairs_) {
      done_.insert(key);
      for (const Verdict& verdict : rounds.comparison().verdicts) {
        if (!is_negligible_memory(verdict)) comparison_.verdicts.push_back(verdict);
      }
    }
  }

 private:
  /// Returns false after a signal or a failure, or if no case is left to compare.
  bool run_round(const std::string& workload) {
    PairedRunner& runner = work_.runner();
    runner.set_variants(
        {work_.variant(sides_[0], 0, workload), work_.variant(sides_[1], 1, workload)});
    const std::vector<PairedRunner::Round> rounds = runner.next_rounds();
    if (rounds.empty()) return false;
    bool is_round_usable = true;
    for (const std::size_t side : {0, 1}) {
      if (const std::string failure = failure_of(rounds[0][side], runner.written(side));
          !failure.empty()) {
        comparison_.failed.push_back(
            {workload.empty() ? sides_[side].name : workload,
             {},
             fmt::format("{} in the {} build", failure, name_of_side(side))});
        comparison_.has_new_failure |= side == 1;
        pairs_.clear();
        return false;
      }
      for (const Result& result : runner.written(side).cases)
        is_round_usable = work_.record_case(result, workload) && is_round_usable;
    }
    if (!is_round_usable) return true;
    add_pairs({cases_in_focus(runner.written(0), options_.focus),
               cases_in_focus(runner.written(1), options_.focus)},
              runner.written(1).source);
    return !pairs_.empty();
  }

  /// Why the run as a whole failed, or empty. If a case reports a failure, a bad exit status is
  /// attributed to that case alone.
  static std::string failure_of(const Result& run, const WrittenCases& written) {
    const bool has_failed_case =
        std::ranges::count(written.cases, Status::failed, &Result::status) > 0;
    if (run.status != Status::ok && !has_failed_case) return run.message;
    return written.cases.empty() && written.read_error.empty() ? "no result" : written.read_error;
  }

  void add_pairs(const std::array<CasesByKey, 2>& cases, const Source& source) {
    const auto has_run = [&](std::size_t side, const std::string& key) {
      return cases[side].contains(key) && cases[side].at(key)->status == Status::ok;
    };
    for (const std::size_t side : {1, 0}) {
      for (const auto& [key, result] : cases[side]) {
        if (result->status != Status::failed || !done_.insert(key).second) continue;
        pairs_.erase(key);
        comparison_.has_new_failure |= side == 1 && (has_run(0, key) || !cases[0].contains(key));
        comparison_.failed.push_back(
            {result->name, result->params,
             fmt::format("{}, in the {} build", result->message, name_of_side(side))});
        comparison_.failed.back().is_fixed = side == 0 && has_run(1, key);
      }
    }
    for (const auto& [key, result] : cases[0]) {
      if (has_run(0, key) && !has_run(1, key) && done_.insert(key).second)
        comparison_.vanished.push_back(
            {result->name, result->params, "it did not run", cases[1].contains(key)});
    }
    // The cases share one error rate (Bonferroni).
    const std::size_t siblings = std::max(workload_count_, cases[1].size());
    for (const auto& [key, result] : cases[1]) {
      if (done_.contains(key) || !has_run(1, key)) continue;
      if (!has_run(0, key)) {
        done_.insert(key);
        comparison_.appeared.push_back({result->name, result->params});
        continue;
      }
      if (!pairs_.contains(key))
        pairs_.try_emplace(key, contrasts_for(*result, source), options_.threshold, siblings);
      pairs_.at(key).add({*cases[0].at(key), *result});
    }
  }

  std::vector<Contrast> contrasts_for(const Result& result, const Source& source) {
    const std::string& wanted = options_.focus.metric;
    if (options_.pairing == Pairing::in_turns || work_.reports_cpu_time_as_time())
      return contrasts_of_case(result, source, wanted, metric::time);
    if (!needs_wall_time(result))
      return contrasts_of_case(result, source, wanted, metric::cpu_time);
    if (const Figure& time = result.figure(metric::time); time.is_known()) {
      comparison_.verdicts.push_back(
          {.subject = {result.name, result.params, metric::time, unit::seconds},
           .value = time.face_value(),
           .reason =
               fmt::format("no CPU time stands for its work; leave out {}", vocabulary().together),
           .may_be_worse = true});
    }
    return contrasts_of_case(result, source, wanted, {});
  }

  static const char* name_of_side(std::size_t side) { return side == 0 ? "base" : "new"; }

  ComparedWork& work_;
  const std::vector<Side>& sides_;
  const VersusOptions& options_;
  std::size_t workload_count_;
  Comparison& comparison_;
  std::map<std::string, PairedRounds> pairs_;
  std::set<std::string> done_;
};

/// The workloads that both sides have. The rest are listed in `comparison` as appeared or vanished.
std::vector<std::string> workloads_of_both(ComparedWork& work, const std::vector<Side>& sides,
                                           const Focus& focus, Comparison& comparison) {
  const auto in_focus = [&](const Side& side) {
    std::vector<std::string> titles = work.workloads_of(side);
    std::erase_if(titles, [&](const std::string& title) {
      if (!focus.case_key.empty()) return title != work.workload_of(focus.case_key);
      return !title.empty() && !contains_pattern(title, focus.case_pattern);
    });
    return titles;
  };
  const std::vector<std::string> before = in_focus(sides[0]);
  const std::vector<std::string> after = in_focus(sides[1]);
  for (const std::string& title : before) {
    if (std::ranges::count(after, title) == 0) comparison.vanished.push_back({title});
  }
  std::vector<std::string> both;
  for (const std::string& title : after) {
    if (std::ranges::count(before, title) > 0) {
      both.push_back(title);
    } else {
      comparison.appeared.push_back({title});
    }
  }
  return both;
}

}  // namespace

Comparison compare_cases(ComparedWork& work, const std::vector<Side>& sides,
                         const VersusOptions& options, const Feedback& feedback) {
  Comparison comparison{sides[0].name, sides[1].name, options.threshold};
  const auto workloads = workloads_of_both(work, sides, options.focus, comparison);
  CaseComparer comparer(work, sides, options, workloads.size(), comparison);
  for (std::size_t at = 0; at < workloads.size() && !work.runner().interruption(); ++at) {
    feedback.progress({static_cast<int>(at), static_cast<int>(workloads.size()), workloads[at]});
    comparer.judge(workloads[at]);
  }
  if (options.pairing == Pairing::together) comparison.notes.emplace_back(shared_core_caveat);
  return comparison;
}

}  // namespace hiwater
