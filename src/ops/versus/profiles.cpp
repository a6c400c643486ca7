#include "ops/versus/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_workloads_profiled = 8;
constexpr double target_explained_share = 0.7;
/// Profiling may take this multiple of the time limit: a line needs more samples than a total does.
constexpr double profiling_time_factor = 3;

/// The kernel checks CPU-time timers once per tick, so a tick is the shortest sampling interval.
double seconds_of_a_tick() {
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return std::max(1e-9 * static_cast<double>(tick.tv_nsec), 0.001);
}

/// The profiled runs of one workload, shared by all of its metrics.
class WorkloadProfiles {
 public:
  WorkloadProfiles(const ProfilingRequest& request, std::size_t side, const std::string& workload,
                   double max_seconds)
      : request_(request), max_seconds_(max_seconds) {
    for (const std::size_t at : {std::size_t{0}, side}) {
      variants_.push_back(
          request.work.variant(request.sides[at], at, workload, ComparedWork::Purpose::profiling));
      variants_.back().may_fail = true;
      variants_.back().command.timeout_seconds.reset();
    }
  }

  std::optional<Explanation> explain(const Rise& rise, const Feedback& feedback) {
    const bool is_of_time = std::string_view(rise.profile) == profile::cpu;
    for (std::size_t wanted = 2;; wanted += wanted / 2) {
      while (rounds() < wanted && run_round(feedback)) continue;
      std::optional<Explanation> explanation = explain_rise(rise, runs_, request_.change);
      if (!explanation || rounds() < wanted) return explanation;
      // Stopping as soon as a line is significant would overstate its share (winner's curse).
      const bool is_early = is_of_time && seconds_ < 4 && rounds() < 20;
      if ((explanation->share >= target_explained_share && !is_early) ||
          (!is_of_time && wanted >= 13))
        return explanation;
    }
  }

  const std::string& failure() const { return failure_; }

 private:
  std::size_t rounds() const { return runs_.sides[0].size(); }

  bool run_round(const Feedback& feedback) {
    if (seconds_ >= max_seconds_ || !failure_.empty()) return false;
    feedback.progress({static_cast<int>(100 * seconds_ / max_seconds_), 100, "profiling"});
    const Stopwatch clock;
    PairedRunner& runner = request_.work.runner();
    runner.set_variants(variants_);
    std::vector<PairedRunner::Round> new_rounds = runner.profiled_round();
    seconds_ += clock.seconds();
    if (new_rounds.empty()) return false;
    for (const Result& run : new_rounds[0]) {
      if (run.status != Status::ok) failure_ = run.message;
    }
    if (!failure_.empty()) return false;
    for (const std::size_t side : {0, 1})
      runs_.sides[side].push_back(std::move(new_rounds[0][side]));
    return true;
  }

  const ProfilingRequest& request_;
  double max_seconds_;
  double seconds_ = 0;
  std::vector<Variant> variants_;
  ProfiledRuns runs_{.sample_seconds = seconds_of_a_tick()};
  std::string failure_;
};

}  // namespace

void add_causes(Comparison& comparison, const ProfilingRequest& request,
                const VersusOptions& options, const Feedback& feedback) {
  std::map<std::pair<std::size_t, std::string>, WorkloadProfiles> profiles;
  std::set<std::string> notes;
  explain_verdicts(comparison, request.outcome, [&](const Verdict& verdict, const Rise& rise) {
    std::optional<Explanation> explanation;
    const auto named =
        std::find_if(request.sides.begin() + 1, request.sides.end() - 1,
                     [&](const Side& side) { return side.name == verdict.subject.name; });
    const std::pair key{std::size_t(named - request.sides.begin()),
                        request.work.workload_of(verdict.subject.case_key())};
    if (request.work.kind() == ComparedWork::Kind::results_writer) {
      notes.emplace("its cases share one process, so no lines are named");
    } else if (profiles.size() == max_workloads_profiled && !profiles.contains(key)) {
      notes.insert(fmt::format("only the first {} were profiled", max_workloads_profiled));
    } else {
      const double seconds = profiling_time_factor * options.time_limit_seconds;
      WorkloadProfiles& workload_profiles =
          profiles.try_emplace(key, request, key.first, key.second, seconds).first->second;
      explanation = workload_profiles.explain(rise, feedback);
      if (!workload_profiles.failure().empty())
        notes.insert("a run under the profiler failed: " + workload_profiles.failure());
    }
    if (explanation) request.annotate(*explanation);
    return explanation;
  });
  const auto is_unexplained_time = [&](const Verdict& verdict) {
    return verdict.outcome == request.outcome && verdict.subject.metric == metric::time &&
           !verdict.explanation;
  };
  if (notes.empty() && !request.work.runner().interruption() &&
      std::ranges::any_of(comparison.verdicts, is_unexplained_time))
    notes.emplace(
        fmt::format("the time has no lines, as when it grew by waiting or runs are brief; on a "
                    "busy machine, try {}",
                    vocabulary().together));
  comparison.notes.insert(comparison.notes.end(), notes.begin(), notes.end());
}

}  // namespace hiwater
