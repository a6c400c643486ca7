// `compare_commands`: paired rounds in which each whole command is timed and its memory measured.

#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"
#include "judge/core_use.hpp"
#include "ops/versus/sides.hpp"
#include "stats/round_limits.hpp"

namespace hiwater {
namespace {

constexpr int progress_steps = 1000;

bool is_bound_by_one_core(const PairedRunner::Round& round) {
  return std::none_of(round.begin(), round.end(),
                      [](const Result& run) { return why_not_single_core_bound(run).has_value(); });
}

/// Runs the warm-up rounds in turns, and returns the last. Commands that will run together always
/// get one round, to show whether they are bound by one core. If they are not, they get a second,
/// because the first may only have met a cold cache.
PairedRunner::Round warm_up(PairedRunner& runner, const VersusOptions& options,
                            const Feedback& feedback) {
  PairedRunner::Round last;
  const auto wants_another = [&](int done) {
    const bool needs_solo_round = done == 0 || (done == 1 && !is_bound_by_one_core(last));
    return done < options.warmups || (options.pairing == Pairing::together && needs_solo_round);
  };
  for (int done = 0; wants_another(done) && !runner.interruption(); ++done) {
    feedback.progress({0, progress_steps, "warm-up"});
    for (PairedRunner::Round& round : runner.round_in_turns()) last = std::move(round);
  }
  return last;
}

struct RoundsSummary {
  std::size_t bound_by_one_core = 0;
  PairedRunner::Round last;
};

RoundsSummary run_until_decided(PairedRunner& runner, PairedRounds& rounds,
                                const VersusOptions& options, const Feedback& feedback) {
  const stats::RoundLimits limits{.time_limit_seconds = options.time_limit_seconds,
                                  .min_rounds = min_paired_rounds,
                                  .early_rounds = 20,
                                  .early_seconds = 2};
  RoundsSummary summary;
  const Stopwatch clock;
  while (!runner.interruption()) {
    for (PairedRunner::Round& round : runner.next_rounds(runner.max_cores())) {
      rounds.add(round);
      summary.bound_by_one_core += is_bound_by_one_core(round) ? 1 : 0;
      summary.last = std::move(round);
    }
    const double seconds = clock.seconds();
    const auto is_decided = [&] { return rounds.has_enough_rounds(options.focus.stops_at_worse); };
    if (limits.should_end(rounds.rounds(), seconds, is_decided)) break;
    const double done = std::min(seconds / options.time_limit_seconds,
                                 double(rounds.rounds()) / double(min_paired_rounds));
    feedback.progress({static_cast<int>(progress_steps * done), progress_steps,
                       counted(rounds.rounds(), "round")});
  }
  return summary;
}

/// Whether `run` spent far longer off the CPU than `base` took. This rests on one run of each, so
/// the margins are wider than a busy machine could explain.
bool waits_far_longer(const Result& run, const Result& base) {
  const auto seconds = [](const Result& result, const char* name) {
    return result.figure(name).face_value();
  };
  const double waited = seconds(run, metric::time) - seconds(run, metric::cpu_time);
  return waited > 0.1 + 2 * seconds(base, metric::time) &&
         waited > 4 * seconds(run, metric::cpu_time);
}

void add_shared_core_caveats(Comparison& comparison, const std::vector<std::string>& names,
                             const PairedRunner::Round& solo_round) {
  comparison.notes.emplace_back(shared_core_caveat);
  for (std::size_t command = 0; command < solo_round.size(); ++command) {
    if (const auto unseen = why_not_single_core_bound(solo_round[command])) {
      comparison.alerts.push_back(fmt::format(
          "By itself, '{}' {}, which its CPU time does not show.", names[command], *unseen));
    }
    if (command > 0 && waits_far_longer(solo_round[command], solo_round.front())) {
      comparison.mark_inconclusive(
          fmt::format("By itself, '{}' waited far longer than the base; leave out {}.",
                      names[command], vocabulary().together));
    }
  }
}

bool is_unsure_of_time(const Verdict& verdict) {
  return verdict.outcome == Outcome::unsure && verdict.subject.metric == metric::time;
}

std::vector<Contrast> contrasts_in_focus(const std::vector<std::string>& names,
                                         const VersusOptions& options) {
  const std::string& wanted = options.focus.metric;
  if (wanted.empty()) return contrasts_of_commands(names, options.pairing);
  if (!find_traits(wanted)) return {};
  std::vector<Contrast> contrasts = contrasts_of(names, {wanted});
  // CPU time is compared too, as it shows whether a CPU profile can explain a change in wall time.
  for (Contrast& contrast : contrasts_of(names, {metric::cpu_time})) {
    contrast.is_aside = true;
    if (wanted == metric::time) contrasts.push_back(contrast);
  }
  return contrasts;
}

}  // namespace

Comparison compare_commands(ComparedWork& work, const std::vector<Side>& sides,
                            const VersusOptions& options, const Feedback& feedback) {
  std::vector<std::string> names;
  std::vector<Variant> variants;
  for (const Side& side : sides) {
    variants.push_back(work.variant(side, names.size()));
    names.push_back(side.name);
  }
  PairedRunner& runner = work.runner();
  runner.set_variants(std::move(variants));
  const PairedRunner::Round solo_round = warm_up(runner, options, feedback);
  PairedRounds rounds(contrasts_in_focus(names, options), options.threshold);
  auto [bound_by_one_core, last] = run_until_decided(runner, rounds, options, feedback);

  Comparison comparison = rounds.comparison();
  for (std::size_t at = 0; at < last.size(); ++at) last[at].name = names[at];
  comparison.make_unrepresentative_verdicts_unsure(last);
  comparison.base = names.front();
  comparison.candidate = fmt::format("{} of {}", counted(rounds.rounds(), "round"),
                                     join({names.begin() + 1, names.end()}, ", "));
  if (runner.only_some_use_a_shell())
    comparison.notes.emplace_back(
        "only some of the commands need a shell, whose start is part of their figures");
  if (options.pairing == Pairing::together) {
    add_shared_core_caveats(comparison, names, solo_round);
  } else if (2 * bound_by_one_core > rounds.rounds() &&
             std::any_of(comparison.verdicts.begin(), comparison.verdicts.end(),
                         is_unsure_of_time)) {
    comparison.notes.push_back(fmt::format("each is bound by one core, so {} may settle it sooner",
                                           vocabulary().together));
  }
  return comparison;
}

}  // namespace hiwater
