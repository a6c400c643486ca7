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

/// How far the verdict is from no change, on the scale of ratios.
double size_of_change(const Verdict& verdict) {
  return verdict.ratio > 0.0 ? std::abs(std::log(*verdict.ratio)) : 100;
}

double size_of_step(const Culprit& step) {
  const std::vector<Verdict>& verdicts = step.comparison.verdicts;
  return verdicts.empty() ? 0 : size_of_change(verdicts.front());
}

/// The largest of those that are worse, or else have changed, or else are better.
std::optional<Verdict> verdict_to_follow(const Comparison& ends) {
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
    for (const SearchNotes& notes : notes_) {
      if (!is_stopped()) notes.discard();
    }
    return {std::move(found_), build_cache_.runner().stop()};
  }

 private:
  bool is_stopped() { return build_cache_.runner().stop().has_value(); }

  void search_all() {
    const Repository& repository = build_cache_.repository();
    const Repository::Hashes line = line_of_descent(repository, hash_of(repository, options_.good),
                                                    hash_of(repository, options_.bad));
    found_.commits = line.size() - 1;
    found_.ends = {name_of_revision(line.front()), name_of_revision(line.back()),
                   options_.runs.threshold};
    const Build& good = build_cache_.scout(line.front(), line.back());
    require_to_run(good, false);
    // A benchmark program has only listed its cases so far.
    const bool is_timed = build_cache_.work().kind() != ComparedWork::Kind::program;
    end_runs_after(is_timed ? 100 * good.seconds + 60 : 600);
    const Build& bad = build_cache_.build_of(line.back());
    require_to_run(bad, true);
    if (is_timed) end_runs_after(10 * std::max(good.seconds, bad.is_dead ? 0 : bad.seconds) + 30);

    const Stopwatch clock;
    if (bad.is_dead) {
      found_.ends.failed.push_back({bad.side.revision, {}, bad.failure});
    } else if (!choose_what_to_follow(good, bad)) {
      return;
    }
    if (!is_timed) end_runs_after(clock.seconds() + 30);
    found_.steps = search(line, followed_);
    if (!is_stopped()) note_what_is_left();
  }

  /// A commit that hangs must not hang the search.
  void end_runs_after(double seconds) {
    build_cache_.work().timeout_seconds = options_.runs.timeout_seconds.value_or(seconds);
  }

  void require_to_run(const Build& end, bool may_be_dead) {
    if (!is_stopped() && (end.failure.empty() || (may_be_dead && end.is_dead))) return;
    throw Error(fmt::format("{}: {}", end.side.revision, end.failure),
                "both ends must build and run in a fresh checkout; give a script that only one of "
                "them has by its absolute path");
  }

  bool choose_what_to_follow(const Build& good, const Build& bad) {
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
    followed_ = verdict_to_follow(found_.ends);
    if (!followed_ && found_.ends.has_broken_a_case) {
      const UnjudgedCase& broken = found_.ends.failed.front();
      throw Error(fmt::format("{} has no figure to follow: {}", broken.name, broken.message),
                  "give a bad revision in which that case runs to its end");
    }
    if (!followed_) return false;
    const Subject& subject = followed_->subject;
    found_.subject = subject;
    feedback_.tell(fmt::format("following {} of {}, from {} to {}", subject.metric, subject.title(),
                               format_quantity(followed_->base.value_or(0), subject.unit),
                               format_quantity(followed_->value, subject.unit)));
    if (found_.ends.count(followed_->outcome) > 1) {
      found_.notes.push_back(fmt::format("the ends differ in {} figures, and {} was followed",
                                         found_.ends.count(followed_->outcome), subject.metric));
    }
    return true;
  }

  /// A step that its two ends have confirmed.
  struct Step {
    Bisection::Gap gap;
    Culprit culprit;
    bool splits_the_line = false;  ///< What lies to either side can be searched by itself.
  };

  std::vector<Step> steps_in(const Repository::Hashes& line, const std::optional<Verdict>& ends) {
    CommitSearch search(build_cache_, line, ends, options_.runs, feedback_);
    notes_.push_back(search.notes());
    search.run();
    has_resumed_ = has_resumed_ || search.has_resumed();
    for (const UnjudgedCase& commit : search.skipped()) {
      if (std::ranges::count(found_.skipped, commit.name, &UnjudgedCase::name) == 0)
        found_.skipped.push_back(commit);
    }
    std::vector<Step> steps;
    for (const Bisection::Gap& gap : search.bisection().steps()) {
      Culprit culprit;
      if (!is_stopped() && !confirm(culprit, line[gap.last_before], line[gap.first_after]))
        continue;
      culprit.suspects = search.suspects_for(is_stopped() ? gap : once_confirmed(gap));
      culprit.is_pinned =
          culprit.suspects.front().probability >= bisection_confidence && !is_stopped();
      Step& step = steps.emplace_back(Step{gap, culprit, culprit.is_pinned});
      if (ends && culprit.is_a_death()) bridge(step, line);
    }
    return steps;
  }

  /// Between ends that run, a death was mended later. So its step reaches to a commit that runs
  /// again, and has no suspects unless that one differs.
  void bridge(Step& step, const Repository::Hashes& line) {
    const Comparison& death = step.culprit.comparison;
    found_.notes.push_back(fmt::format("at {}, {}; later commits run again", death.candidate,
                                       death.failed.front().message));
    const auto is_dead = [&](const std::string& commit) {
      return !is_stopped() && build_cache_.build_of(commit).is_dead;
    };
    const auto runs = [&](const std::string& commit) {
      return is_stopped() || build_cache_.build_of(commit).failure.empty();
    };
    const auto before = line.begin() + std::ptrdiff_t(step.gap.last_before);
    const auto last = line.end() - 1;
    const auto after = std::find_if(std::partition_point(before + 1, last, is_dead), last, runs);
    step = {{step.gap.last_before, std::size_t(after - line.begin()), 1}, {}, true};
    if (is_stopped() || !confirm(step.culprit, *before, *after)) return;
    for (auto commit = before + 1; commit <= after; ++commit) {
      step.culprit.suspects.push_back({*commit,
                                       subject_of_commit(build_cache_.repository(), *commit),
                                       1 / double(after - before)});
    }
  }

  /// A small step is seen poorly on the scale of a large one. So once one is pinned, what is left
  /// to either side gets a search of its own.
  std::vector<Culprit> search(const Repository::Hashes& line, const std::optional<Verdict>& ends) {
    std::vector<Step> steps = steps_in(line, ends);
    double left = ends ? size_of_change(*ends) : 0;
    for (const Step& step : steps) left -= step.splits_the_line ? size_of_step(step.culprit) : 0;
    const bool goes_on =
        ends && left > least_step() && std::ranges::any_of(steps, &Step::splits_the_line);

    std::vector<Culprit> culprits;
    auto start = line.begin();
    for (Step& step : steps) {
      if (goes_on && !step.splits_the_line) continue;
      const auto before = line.begin() + std::ptrdiff_t(step.gap.last_before);
      const auto after = line.begin() + std::ptrdiff_t(step.gap.first_after);
      if (goes_on && start < before) search_stretch({start, before + 1}, culprits);
      if (!step.culprit.suspects.empty())
        follow_up(std::move(step.culprit), *before, *after, culprits);
      start = std::max(start, after);
    }
    if (goes_on) search_stretch({start, line.end()}, culprits);
    return culprits;
  }

  double least_step() const {
    return std::max(options_.runs.threshold, size_of_change(followed_.value()) / 10);
  }

  void search_stretch(const Repository::Hashes& line, std::vector<Culprit>& culprits) {
    if (line.size() < 2 || is_stopped()) return;
    const Build& base = build_cache_.build_of(line.front());
    const Build& candidate = build_cache_.build_of(line.back());
    if (!base.failure.empty() || !candidate.failure.empty()) return;
    const auto ends = verdict_to_follow(compare_closely(base, candidate));
    if (ends && ends->outcome == followed_->outcome && size_of_change(*ends) > least_step())
      std::ranges::move(search(line, ends), std::back_inserter(culprits));
  }

  /// Into its branch if it is a merge, and else to its lines.
  void follow_up(Culprit culprit, const std::string& before, const std::string& after,
                 std::vector<Culprit>& culprits) {
    std::vector<Culprit> within =
        culprit.is_pinned ? search_branches(culprit, before) : std::vector<Culprit>();
    if (within.empty() && followed_ && !is_stopped()) {
      build_cache_.explain(culprit.comparison, build_cache_.build_of(before),
                           build_cache_.build_of(after), followed_->outcome);
    }
    if (within.empty()) within.push_back(std::move(culprit));
    std::ranges::move(within, std::back_inserter(culprits));
  }

  /// In what is followed alone, and at a threshold that a part of the whole change can pass.
  Comparison compare_closely(const Build& base, const Build& candidate) {
    const Verdict& followed = followed_.value();
    VersusOptions options = options_.runs;
    options.focus = {followed.subject.metric, {}, followed.subject.case_key()};
    options.threshold = std::min(options.threshold, size_of_change(followed) / 5);
    return build_cache_.compare(base, candidate, options);
  }

  /// The search only ever held commits against the first. This holds the two against each other.
  bool confirm(Culprit& culprit, const std::string& before, const std::string& after) {
    const Build& base = build_cache_.build_of(before);
    const Build& candidate = build_cache_.build_of(after);
    culprit.comparison = {base.side.revision, candidate.side.revision, options_.runs.threshold};
    if (!candidate.failure.empty() || !followed_) {
      culprit.comparison.failed.push_back({candidate.side.revision, {}, candidate.failure});
      return candidate.is_dead && base.failure.empty();
    }
    if (!base.failure.empty() || is_stopped()) return false;
    culprit.comparison = compare_closely(base, candidate);
    return culprit.comparison.count(followed_->outcome) > 0;
  }

  /// If the culprit is a merge, the steps of a branch that had the change by itself.
  std::vector<Culprit> search_branches(const Culprit& merge, const std::string& before) {
    const Repository& repository = build_cache_.repository();
    const Suspect& own = merge.suspects.front();
    for (const std::string& tip : parents_of(repository, own.commit)) {
      if (tip == before || !repository.ask({"merge-base", before, tip})) continue;
      const std::string fork = merge_base_of(repository, before, tip);
      if (fork == tip) continue;
      const Build& base = build_cache_.build_of(fork);
      const Build& candidate = build_cache_.build_of(tip);
      if (!base.failure.empty() || candidate.failure.empty() != followed_.has_value()) continue;
      std::optional<Verdict> ends;
      if (followed_) ends = verdict_to_follow(compare_closely(base, candidate));
      if (followed_ ? !ends || ends->outcome != followed_->outcome : !candidate.is_dead) continue;
      const Repository::Hashes line = line_of_descent(repository, fork, tip);
      found_.commits += line.size() - 1;
      std::vector<Culprit> culprits = search(line, ends);
      for (Culprit& culprit : culprits) culprit.merge = own.commit;
      if (!culprits.empty()) return culprits;
    }
    return {};
  }

  void note_what_is_left() {
    if (!followed_) return;
    double share = 0;
    for (const Culprit& step : found_.steps)
      share += size_of_step(step) / size_of_change(*followed_);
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
  std::optional<Verdict> followed_;
  std::vector<SearchNotes> notes_;
  bool has_resumed_ = false;
  BisectionAnswer found_;
};

}  // namespace

BisectAnswer bisect_history(const BisectOptions& options, const Feedback& feedback) {
  return Bisector(options, feedback).run();
}

}  // namespace hiwater
