#include "ops/versus/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"

namespace hiwater {
namespace {

constexpr std::size_t most_matches_profiled = 8;
constexpr double ample_share = 0.7;
/// Profiles may take so many times the time limit, as a line needs more samples than a total.
constexpr double profiling_allowance = 3;

/// The kernel looks at timers of CPU time once a tick.
double seconds_of_a_tick() {
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return std::max(1e-9 * static_cast<double>(tick.tv_nsec), 0.001);
}

/// The profiles of one match, which its metrics share.
class MatchProfiles {
 public:
  MatchProfiles(const Inquiry& inquiry, std::size_t side, const std::string& match,
                double most_seconds)
      : inquiry_(inquiry), most_seconds_(most_seconds) {
    for (const std::size_t at : {std::size_t{0}, side}) {
      variants_.push_back(
          inquiry.work.variant(inquiry.sides[at], at, match, ComparedWork::Purpose::profiling));
      variants_.back().may_fail = true;
      variants_.back().command.timeout_seconds.reset();
    }
  }

  std::optional<Explanation> explain(const Rise& rise, const Feedback& feedback) {
    const bool is_of_time = std::string_view(rise.profile) == profile::cpu;
    for (std::size_t wanted = 2;; wanted += wanted / 2) {
      while (rounds() < wanted && take_round(feedback)) continue;
      std::optional<Explanation> explanation = explain_rise(rise, runs_, inquiry_.change);
      if (!explanation || rounds() < wanted) return explanation;
      // The first samples that prove a line guilty overstate its part.
      const bool is_early = is_of_time && seconds_ < 4 && rounds() < 20;
      if ((explanation->share >= ample_share && !is_early) || (!is_of_time && wanted >= 13))
        return explanation;
    }
  }

  const std::string& failure() const { return failure_; }

 private:
  std::size_t rounds() const { return runs_.sides[0].size(); }

  bool take_round(const Feedback& feedback) {
    if (seconds_ >= most_seconds_ || !failure_.empty()) return false;
    feedback.progress({static_cast<int>(100 * seconds_ / most_seconds_), 100, "profiling"});
    const Stopwatch clock;
    PairedRunner& runner = inquiry_.work.runner();
    runner.enter(variants_);
    std::vector<PairedRunner::Round> played = runner.profiled();
    seconds_ += clock.seconds();
    if (played.empty()) return false;
    for (const Result& run : played[0]) {
      if (run.status != Status::ok) failure_ = run.message;
    }
    if (!failure_.empty()) return false;
    for (const std::size_t side : {0, 1}) runs_.sides[side].push_back(std::move(played[0][side]));
    return true;
  }

  const Inquiry& inquiry_;
  double most_seconds_;
  double seconds_ = 0;
  std::vector<Variant> variants_;
  ProfiledRuns runs_{.sample_seconds = seconds_of_a_tick()};
  std::string failure_;
};

}  // namespace

void add_causes(Comparison& comparison, const Inquiry& inquiry, const VersusOptions& options,
                const Feedback& feedback) {
  std::map<std::pair<std::size_t, std::string>, MatchProfiles> profiles;
  std::set<std::string> notes;
  explain_verdicts(comparison, inquiry.outcome, [&](const Verdict& verdict, const Rise& rise) {
    std::optional<Explanation> explanation;
    const auto named =
        std::find_if(inquiry.sides.begin() + 1, inquiry.sides.end() - 1,
                     [&](const Side& side) { return side.name == verdict.subject.name; });
    const std::pair key{std::size_t(named - inquiry.sides.begin()),
                        inquiry.work.match_of(verdict.subject.case_key())};
    if (inquiry.work.kind() == ComparedWork::Kind::writer) {
      notes.emplace("its cases share one process, so no lines are named");
    } else if (profiles.size() == most_matches_profiled && !profiles.contains(key)) {
      notes.insert(fmt::format("only the first {} were profiled", most_matches_profiled));
    } else {
      const double seconds = profiling_allowance * options.time_limit_seconds;
      MatchProfiles& own =
          profiles.try_emplace(key, inquiry, key.first, key.second, seconds).first->second;
      explanation = own.explain(rise, feedback);
      if (!own.failure().empty()) notes.insert("a run under the profiler failed: " + own.failure());
    }
    if (explanation) inquiry.finish(*explanation);
    return explanation;
  });
  const auto is_unexplained_time = [&](const Verdict& verdict) {
    return verdict.outcome == inquiry.outcome && verdict.subject.metric == metric::time &&
           !verdict.explanation;
  };
  if (notes.empty() && !inquiry.work.runner().stop() &&
      std::ranges::any_of(comparison.verdicts, is_unexplained_time))
    notes.emplace(
        fmt::format("the time has no lines, as when it grew by waiting or runs are brief; on a "
                    "busy machine, try {}",
                    vocabulary().together));
  comparison.notes.insert(comparison.notes.end(), notes.begin(), notes.end());
}

}  // namespace hiwater
