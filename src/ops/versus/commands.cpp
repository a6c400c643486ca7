#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"
#include "judge/core_use.hpp"
#include "ops/versus/sides.hpp"

namespace hiwater {
namespace {

constexpr int progress_steps = 1000;
// A verdict can come well before a useful ratio does, so quick commands get a few more rounds.
constexpr std::size_t ample_rounds = 20;
constexpr double ample_seconds = 2;

bool is_bound_by_one_core(const PairedRunner::Round& round) {
  return std::none_of(round.begin(), round.end(),
                      [](const Result& run) { return beyond_one_core(run).has_value(); });
}

/// Returns the last round. Commands that will run together get one in any case, which shows whether
/// that suits them, and a second if the first may only have found a cold cache.
PairedRunner::Round warm_up(PairedRunner& runner, const VersusOptions& options,
                            const Feedback& feedback) {
  PairedRunner::Round last;
  const auto wants_another = [&](int done) {
    const bool is_in_doubt = done == 0 || (done == 1 && !is_bound_by_one_core(last));
    return done < options.warmups || (options.pairing == Pairing::together && is_in_doubt);
  };
  for (int done = 0; wants_another(done) && !runner.stop(); ++done) {
    feedback.progress({0, progress_steps, "warm-up"});
    for (PairedRunner::Round& round : runner.in_turns()) last = std::move(round);
  }
  return last;
}

struct PlayedRounds {
  std::size_t bound_by_one_core = 0;
  PairedRunner::Round last;
};

PlayedRounds play(PairedRunner& runner, PairedRounds& rounds, const VersusOptions& options,
                  const Feedback& feedback) {
  PlayedRounds played;
  const Stopwatch clock;
  while (!runner.stop()) {
    for (PairedRunner::Round& round : runner.play(runner.most_cores())) {
      rounds.add(round);
      played.bound_by_one_core += is_bound_by_one_core(round) ? 1 : 0;
      played.last = std::move(round);
    }
    const double seconds = clock.seconds();
    const double done = std::min(seconds / options.time_limit_seconds,
                                 double(rounds.rounds()) / double(options.least_rounds));
    if (done >= 1) break;
    feedback.progress({static_cast<int>(progress_steps * done), progress_steps,
                       counted(rounds.rounds(), "round")});
    const bool is_early = rounds.rounds() < ample_rounds && seconds < ample_seconds;
    if (!is_early && rounds.is_settled(options.focus.stops_at_worse)) break;
  }
  return played;
}

/// From one run of each, so only a difference that no busy machine would make counts.
bool waits_far_longer(const Result& run, const Result& base) {
  const auto seconds = [](const Result& result, const char* name) {
    return result.figure(name).face_value();
  };
  const double waited = seconds(run, metric::time) - seconds(run, metric::cpu_time);
  return waited > 0.1 + 2 * seconds(base, metric::time) &&
         waited > 4 * seconds(run, metric::cpu_time);
}

void say_what_is_not_seen(Comparison& comparison, const std::vector<std::string>& names,
                          const PairedRunner::Round& alone) {
  comparison.notes.emplace_back(what_one_core_hides);
  for (std::size_t command = 0; command < alone.size(); ++command) {
    if (const auto unseen = beyond_one_core(alone[command])) {
      comparison.alerts.push_back(fmt::format(
          "By itself, '{}' {}, which its CPU time does not show.", names[command], *unseen));
    }
    if (command > 0 && waits_far_longer(alone[command], alone.front())) {
      comparison.add_doubt(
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
  // It tells whether a profile can explain the time.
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
  runner.enter(std::move(variants));
  const PairedRunner::Round alone = warm_up(runner, options, feedback);
  PairedRounds rounds(contrasts_in_focus(names, options), options.threshold);
  auto [bound_by_one_core, last] = play(runner, rounds, options, feedback);

  Comparison comparison = rounds.comparison();
  for (std::size_t at = 0; at < last.size(); ++at) last[at].name = names[at];
  comparison.doubt_what_was_not_measured(last);
  comparison.base = names.front();
  comparison.candidate = fmt::format("{} of {}", counted(rounds.rounds(), "round"),
                                     join({names.begin() + 1, names.end()}, ", "));
  if (runner.only_some_need_a_shell())
    comparison.notes.emplace_back(
        "only some of the commands need a shell, whose start is part of their figures");
  if (options.pairing == Pairing::together) {
    say_what_is_not_seen(comparison, names, alone);
  } else if (2 * bound_by_one_core > rounds.rounds() &&
             std::any_of(comparison.verdicts.begin(), comparison.verdicts.end(),
                         is_unsure_of_time)) {
    comparison.notes.push_back(fmt::format("each is bound by one core, so {} may settle it sooner",
                                           vocabulary().together));
  }
  return comparison;
}

}  // namespace hiwater
