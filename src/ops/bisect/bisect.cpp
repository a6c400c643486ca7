#include "ops/bisect/bisect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"
#include "ops/bisect/search.hpp"
#include "probe/git/revisions.hpp"

namespace hiwater {
namespace {

/// The absolute log ratio, or a very large number if the verdict has no positive ratio.
double size_of_change(const Verdict& verdict) {
  return verdict.ratio > 0.0 ? std::abs(std::log(*verdict.ratio)) : 100;
}

double size_of_step(const Culprit& step) {
  const std::vector<Verdict>& verdicts = step.comparison.verdicts;
  return verdicts.empty() ? 0 : size_of_change(verdicts.front());
}

/// The verdict with the largest change, preferring `worse` to `changed`, and `changed` to `better`.
std::optional<Verdict> verdict_to_track(const Comparison& ends) {
  const Outcome wanted = ends.count(Outcome::worse) > 0     ? Outcome::worse
                         : ends.count(Outcome::changed) > 0 ? Outcome::changed
                                                            : Outcome::better;
  std::optional<Verdict> largest;
  for (const Verdict& verdict : ends.verdicts) {
    if (verdict.outcome == wanted &&
        (!largest || size_of_change(verdict) > size_of_change(*largest)))
      largest = verdict;
  }
  return largest;
}

/// Compares the good and bad ends, picks one figure to track, searches for the steps in that
/// figure, confirms each step with fresh runs, and profiles the commit that made it.
class Bisector {
 public:
  Bisector(const BisectOptions& options, const Feedback& feedback)
      : options_(options), feedback_(feedback), build_cache_(options.runs, feedback) {}

  BisectAnswer run() && {
    try {
      search_all();
    } catch (const Error&) {
      if (!is_stopped()) throw;  // Ctrl-C ends git too.
    }
    found_.builds = build_cache_.builds();
    found_.was_interrupted = is_stopped();
    for (const SearchCheckpoint& checkpoint : checkpoints_) {
      if (!is_stopped()) checkpoint.discard();
    }
    return {std::move(found_), build_cache_.runner().interruption()};
  }

 private:
  bool is_stopped() { return build_cache_.runner().interruption().has_value(); }

  void search_all() {
    const Repository& repository = build_cache_.repository();
    const Repository::Hashes chain = ancestry_path(repository, hash_of(repository, options_.good),
                                                   hash_of(repository, options_.bad));
    found_.commits = chain.size() - 1;
    found_.ends = {name_of_revision(chain.front()), name_of_revision(chain.back()),
                   options_.runs.threshold};
    const Build& good = build_cache_.build_and_verify(chain.front(), chain.back());
    require_runnable(good, false);
    // A benchmark program has only listed its cases so far.
    const bool is_timed = build_cache_.work().kind() != ComparedWork::Kind::benchmark_program;
    set_default_timeout(is_timed ? 100 * good.first_run_seconds + 60 : 600);
    const Build& bad = build_cache_.build_of(chain.back());
    require_runnable(bad, true);
    if (is_timed)
      set_default_timeout(10 * std::max(good.first_run_seconds,
                                        bad.hit_resource_limit ? 0 : bad.first_run_seconds) +
                          30);

    const Stopwatch clock;
    if (bad.hit_resource_limit) {
      found_.ends.failed.push_back({bad.side.revision, {}, bad.failure});
    } else if (!choose_tracked_figure(good, bad)) {
      return;
    }
    if (!is_timed) set_default_timeout(clock.seconds() + 30);
    found_.steps = search(chain, tracked_);
    if (!is_stopped()) note_unexplained_change();
  }

  /// A commit that hangs must not hang the search.
  void set_default_timeout(double seconds) {
    build_cache_.work().timeout_seconds = options_.runs.timeout_seconds.value_or(seconds);
  }

  void require_runnable(const Build& end, bool may_hit_resource_limit) {
    if (!is_stopped() &&
        (end.failure.empty() || (may_hit_resource_limit && end.hit_resource_limit)))
      return;
    throw Error(fmt::format("{}: {}", end.side.revision, end.failure),
                "both ends must build and run in a fresh checkout; give a script that only one of "
                "them has by its absolute path");
  }

  bool choose_tracked_figure(const Build& good, const Build& bad) {
    VersusOptions options = options_.runs;
    options.focus.stops_at_worse = true;
    found_.ends = build_cache_.compare(good, bad, options);
    if (is_stopped()) return false;
    const Focus& focus = options.focus;
    if (found_.ends.verdicts.empty() && !(focus.metric + focus.case_pattern).empty()) {
      throw Error(fmt::format("the command has no figure for '{}'",
                              trim(focus.case_pattern + " " + focus.metric)),
                  "`hiwater versus` shows which it has");
    }
    tracked_ = verdict_to_track(found_.ends);
    if (!tracked_ && found_.ends.has_new_failure) {
      const UnjudgedCase& broken = found_.ends.failed.front();
      throw Error(fmt::format("{} has no figure to follow: {}", broken.name, broken.message),
                  "give a bad revision in which that case runs to its end");
    }
    if (!tracked_) return false;
    const Subject& subject = tracked_->subject;
    found_.subject = subject;
    feedback_.tell(fmt::format("following {} of {}, from {} to {}", subject.metric, subject.title(),
                               format_quantity(tracked_->base.value_or(0), subject.unit),
                               format_quantity(tracked_->value, subject.unit)));
    if (found_.ends.count(tracked_->outcome) > 1) {
      found_.notes.push_back(fmt::format("the ends differ in {} figures, and {} was followed",
                                         found_.ends.count(tracked_->outcome), subject.metric));
    }
    return true;
  }

  /// A step that was confirmed by comparing the commits on its two sides.
  struct Step {
    Bisection::Gap gap;
    Culprit culprit;
    bool splits_the_chain = false;  ///< The commits on either side can be searched separately.
  };

  std::vector<Step> steps_in(const Repository::Hashes& chain, const std::optional<Verdict>& ends) {
    CommitSearch search(build_cache_, chain, ends, options_.runs, feedback_);
    checkpoints_.push_back(search.checkpoint());
    search.run();
    has_resumed_ = has_resumed_ || search.has_resumed();
    for (const UnjudgedCase& commit : search.skipped()) {
      if (std::ranges::count(found_.skipped, commit.name, &UnjudgedCase::name) == 0)
        found_.skipped.push_back(commit);
    }
    std::vector<Step> steps;
    for (const Bisection::Gap& gap : search.bisection().steps()) {
      Culprit culprit;
      if (!is_stopped() && !confirm(culprit, chain[gap.last_before], chain[gap.first_after]))
        continue;
      culprit.suspects = search.suspects_for(is_stopped() ? gap : after_confirmation(gap));
      culprit.is_pinned =
          culprit.suspects.front().probability >= bisection_confidence && !is_stopped();
      Step& step = steps.emplace_back(Step{gap, culprit, culprit.is_pinned});
      if (ends && culprit.ran_out_of_resources()) extend_past_failures(step, chain);
    }
    return steps;
  }

  /// Handles a commit that hit a resource limit although both ends run, so that a later commit
  /// fixed it. Widens the step to the next commit that runs. The step has suspects only if that
  /// commit differs from the last commit before the failure.
  void extend_past_failures(Step& step, const Repository::Hashes& chain) {
    const Comparison& failure = step.culprit.comparison;
    found_.notes.push_back(fmt::format("at {}, {}; later commits run again", failure.candidate,
                                       failure.failed.front().message));
    const auto hit_resource_limit = [&](const std::string& commit) {
      return !is_stopped() && build_cache_.build_of(commit).hit_resource_limit;
    };
    const auto runs = [&](const std::string& commit) {
      return is_stopped() || build_cache_.build_of(commit).failure.empty();
    };
    const auto before = chain.begin() + std::ptrdiff_t(step.gap.last_before);
    const auto last = chain.end() - 1;
    const auto after =
        std::find_if(std::partition_point(before + 1, last, hit_resource_limit), last, runs);
    step = {{step.gap.last_before, std::size_t(after - chain.begin()), 1}, {}, true};
    if (is_stopped() || !confirm(step.culprit, *before, *after)) return;
    for (auto commit = before + 1; commit <= after; ++commit) {
      step.culprit.suspects.push_back({*commit,
                                       subject_of_commit(build_cache_.repository(), *commit),
                                       1 / double(after - before)});
    }
  }

  /// A large step masks a small one. So once a step is pinned to a commit, and part of the total
  /// change is still unexplained, the commits on either side get searches of their own.
  std::vector<Culprit> search(const Repository::Hashes& chain, const std::optional<Verdict>& ends) {
    std::vector<Step> steps = steps_in(chain, ends);
    double unexplained = ends ? size_of_change(*ends) : 0;
    for (const Step& step : steps)
      unexplained -= step.splits_the_chain ? size_of_step(step.culprit) : 0;
    const bool searches_further = ends && unexplained > min_step_size() &&
                                  std::ranges::any_of(steps, &Step::splits_the_chain);

    std::vector<Culprit> culprits;
    auto start = chain.begin();
    for (Step& step : steps) {
      if (searches_further && !step.splits_the_chain) continue;
      const auto before = chain.begin() + std::ptrdiff_t(step.gap.last_before);
      const auto after = chain.begin() + std::ptrdiff_t(step.gap.first_after);
      if (searches_further && start < before) search_subchain({start, before + 1}, culprits);
      if (!step.culprit.suspects.empty())
        investigate(std::move(step.culprit), *before, *after, culprits);
      start = std::max(start, after);
    }
    if (searches_further) search_subchain({start, chain.end()}, culprits);
    return culprits;
  }

  double min_step_size() const {
    return std::max(options_.runs.threshold, size_of_change(tracked_.value()) / 10);
  }

  void search_subchain(const Repository::Hashes& chain, std::vector<Culprit>& culprits) {
    if (chain.size() < 2 || is_stopped()) return;
    const Build& base = build_cache_.build_of(chain.front());
    const Build& candidate = build_cache_.build_of(chain.back());
    if (!base.failure.empty() || !candidate.failure.empty()) return;
    const auto ends = verdict_to_track(compare_tracked_figure(base, candidate));
    if (ends && ends->outcome == tracked_->outcome && size_of_change(*ends) > min_step_size())
      std::ranges::move(search(chain, ends), std::back_inserter(culprits));
  }

  /// If the culprit is a merge, searches the merged branch. Otherwise profiles the culprit's lines.
  void investigate(Culprit culprit, const std::string& before, const std::string& after,
                   std::vector<Culprit>& culprits) {
    std::vector<Culprit> in_branch =
        culprit.is_pinned ? search_branches(culprit, before) : std::vector<Culprit>();
    if (in_branch.empty() && tracked_ && !is_stopped()) {
      build_cache_.explain(culprit.comparison, build_cache_.build_of(before),
                           build_cache_.build_of(after), tracked_->outcome);
    }
    if (in_branch.empty()) in_branch.push_back(std::move(culprit));
    std::ranges::move(in_branch, std::back_inserter(culprits));
  }

  /// Compares only the tracked figure, at a threshold low enough to detect part of the total
  /// change.
  Comparison compare_tracked_figure(const Build& base, const Build& candidate) {
    const Verdict& tracked = tracked_.value();
    VersusOptions options = options_.runs;
    options.focus = {tracked.subject.metric, {}, tracked.subject.case_key()};
    options.threshold = std::min(options.threshold, size_of_change(tracked) / 5);
    return build_cache_.compare(base, candidate, options);
  }

  /// Compares `before` with `after` directly. The search compared commits only with the first one.
  bool confirm(Culprit& culprit, const std::string& before, const std::string& after) {
    const Build& base = build_cache_.build_of(before);
    const Build& candidate = build_cache_.build_of(after);
    culprit.comparison = {base.side.revision, candidate.side.revision, options_.runs.threshold};
    if (!candidate.failure.empty() || !tracked_) {
      culprit.comparison.failed.push_back({candidate.side.revision, {}, candidate.failure});
      return candidate.hit_resource_limit && base.failure.empty();
    }
    if (!base.failure.empty() || is_stopped()) return false;
    culprit.comparison = compare_tracked_figure(base, candidate);
    return culprit.comparison.count(tracked_->outcome) > 0;
  }

  /// For a merge commit: the steps within a merged branch that shows the change by itself.
  std::vector<Culprit> search_branches(const Culprit& merge, const std::string& before) {
    const Repository& repository = build_cache_.repository();
    const Suspect& merge_commit = merge.suspects.front();
    for (const std::string& tip : parents_of(repository, merge_commit.commit)) {
      if (tip == before || !repository.run_git({"merge-base", before, tip})) continue;
      const std::string fork = merge_base_of(repository, before, tip);
      if (fork == tip) continue;
      const Build& base = build_cache_.build_of(fork);
      const Build& candidate = build_cache_.build_of(tip);
      if (!base.failure.empty() || candidate.failure.empty() != tracked_.has_value()) continue;
      std::optional<Verdict> ends;
      if (tracked_) ends = verdict_to_track(compare_tracked_figure(base, candidate));
      if (tracked_ ? !ends || ends->outcome != tracked_->outcome : !candidate.hit_resource_limit)
        continue;
      const Repository::Hashes chain = ancestry_path(repository, fork, tip);
      found_.commits += chain.size() - 1;
      std::vector<Culprit> culprits = search(chain, ends);
      for (Culprit& culprit : culprits) culprit.merge = merge_commit.commit;
      if (!culprits.empty()) return culprits;
    }
    return {};
  }

  void note_unexplained_change() {
    if (!tracked_) return;
    double share = 0;
    for (const Culprit& step : found_.steps)
      share += size_of_step(step) / size_of_change(*tracked_);
    if (found_.steps.empty() && has_resumed_) {
      found_.notes.emplace_back(
          "no step was confirmed, perhaps as the earlier measurements no longer hold; the same "
          "command now starts afresh");
    } else if (found_.steps.empty()) {
      found_.notes.push_back(fmt::format(
          "no step was confirmed: the change came little by little, or a longer {} is needed",
          vocabulary().time_limit));
    } else if (share < 0.6) {
      found_.notes.push_back(fmt::format(
          "that is {:.0f}% of the change between the ends; the rest came elsewhere", 100 * share));
    }
  }

  const BisectOptions& options_;
  const Feedback& feedback_;
  BuildCache build_cache_;
  std::optional<Verdict> tracked_;
  std::vector<SearchCheckpoint> checkpoints_;
  bool has_resumed_ = false;
  BisectionAnswer found_;
};

}  // namespace

BisectAnswer bisect_history(const BisectOptions& options, const Feedback& feedback) {
  return Bisector(options, feedback).run();
}

}  // namespace hiwater
