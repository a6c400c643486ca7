#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"
#include "ops/versus/sides.hpp"

namespace hiwater {
namespace {

// A process's layout in memory moves its figure too, so a verdict rests on several.
constexpr std::size_t least_processes = 10;

using CasesByKey = std::map<std::string, const Result*>;

/// A case that comes again has a number in its key.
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

/// On a shared core the clock says nothing, and the CPU time of these is not their work.
bool needs_the_clock(const Result& result) {
  return !result.figure(metric::cpu_time).is_known() ||
         result.figure(metric::gpu_time).is_known() ||
         result.name.find("/manual_time") != std::string::npos;
}

/// Its time and memory, or if it has neither, all that can be judged.
std::vector<Contrast> contrasts_of_case(const Result& result, const Source& source,
                                        const std::string& wanted, std::string_view clock) {
  const std::set<std::string_view> usual{clock,
                                         clock.empty() ? "" : metric::gpu_time,
                                         metric::host_peak,
                                         metric::host_growth,
                                         metric::gpu_peak,
                                         metric::gpu_growth};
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

class CaseByCase {
 public:
  CaseByCase(ComparedWork& work, const std::vector<Side>& sides, const VersusOptions& options,
             std::size_t matches, Comparison& comparison)
      : work_(work), sides_(sides), options_(options), matches_(matches), comparison_(comparison) {}

  /// Its run may bring other cases along, such as a baseline.
  void judge(const std::string& match) {
    pairs_.clear();
    const Stopwatch clock;
    for (std::size_t round = 1; take_round(match); ++round) {
      const auto is_settled = [](auto& entry) { return entry.second.is_settled(); };
      const bool are_settled = round >= least_processes &&
                               std::ranges::count_if(pairs_, is_settled) == std::ssize(pairs_);
      if (are_settled ||
          (clock.seconds() >= options_.time_limit_seconds && round >= options_.least_rounds))
        break;
    }
    for (const auto& [key, rounds] : pairs_) {
      done_.insert(key);
      for (const Verdict& verdict : rounds.comparison().verdicts) {
        if (!is_of_no_memory(verdict)) comparison_.verdicts.push_back(verdict);
      }
    }
  }

 private:
  /// False if there is no going on.
  bool take_round(const std::string& match) {
    PairedRunner& runner = work_.runner();
    runner.enter({work_.variant(sides_[0], 0, match), work_.variant(sides_[1], 1, match)});
    const std::vector<PairedRunner::Round> rounds = runner.play();
    if (rounds.empty()) return false;
    bool is_as_wanted = true;
    for (const std::size_t side : {0, 1}) {
      if (const std::string trouble = trouble_of(rounds[0][side], runner.written(side));
          !trouble.empty()) {
        comparison_.failed.push_back(
            {match.empty() ? sides_[side].name : match,
             {},
             fmt::format("{} in the {} build", trouble, name_of_side(side))});
        comparison_.has_broken_a_case |= side == 1;
        pairs_.clear();
        return false;
      }
      for (const Result& result : runner.written(side).cases)
        is_as_wanted = work_.note_case(result, match) && is_as_wanted;
    }
    if (!is_as_wanted) return true;
    add_pairs({cases_in_focus(runner.written(0), options_.focus),
               cases_in_focus(runner.written(1), options_.focus)},
              runner.written(1).source);
    return !pairs_.empty();
  }

  /// A failure that one of its cases owns up to is that case's alone.
  static std::string trouble_of(const Result& run, const WrittenCases& written) {
    const bool has_failed_case =
        std::ranges::count(written.cases, Status::failed, &Result::status) > 0;
    if (run.status != Status::ok && !has_failed_case) return run.message;
    return written.cases.empty() && written.trouble.empty() ? "no result" : written.trouble;
  }

  void add_pairs(const std::array<CasesByKey, 2>& cases, const Source& source) {
    const auto has_run = [&](std::size_t side, const std::string& key) {
      return cases[side].contains(key) && cases[side].at(key)->status == Status::ok;
    };
    for (const std::size_t side : {1, 0}) {
      for (const auto& [key, result] : cases[side]) {
        if (result->status != Status::failed || !done_.insert(key).second) continue;
        pairs_.erase(key);
        comparison_.has_broken_a_case |= side == 1 && (has_run(0, key) || !cases[0].contains(key));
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
    const std::size_t siblings = std::max(matches_, cases[1].size());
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
    if (options_.pairing == Pairing::in_turns || work_.times_by_cpu())
      return contrasts_of_case(result, source, wanted, metric::time);
    if (!needs_the_clock(result))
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
  std::size_t matches_;
  Comparison& comparison_;
  std::map<std::string, PairedRounds> pairs_;
  std::set<std::string> done_;
};

/// Lists the others in the comparison.
std::vector<std::string> matches_of_both(ComparedWork& work, const std::vector<Side>& sides,
                                         const Focus& focus, Comparison& comparison) {
  const auto in_focus = [&](const Side& side) {
    std::vector<std::string> titles = work.matches_of(side);
    std::erase_if(titles, [&](const std::string& title) {
      if (!focus.case_key.empty()) return title != work.match_of(focus.case_key);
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
  const auto matches = matches_of_both(work, sides, options.focus, comparison);
  CaseByCase judge(work, sides, options, matches.size(), comparison);
  for (std::size_t at = 0; at < matches.size() && !work.runner().stop(); ++at) {
    feedback.progress({static_cast<int>(at), static_cast<int>(matches.size()), matches[at]});
    judge.judge(matches[at]);
  }
  if (options.pairing == Pairing::together) comparison.notes.emplace_back(what_one_core_hides);
  return comparison;
}

}  // namespace hiwater
