#pragma once

// Bayesian bisection: finds one or two steps in a line of commits from noisy measurements, where
// plain bisection would never recover from one wrong answer. Commit 0 is good, and the last is bad.
//
// An observation is a *shift*: the log ratio of one run of a commit to a paired run of commit 0. A
// commit's *level* is its mean shift over the last commit's, so 0 is good and 1 is bad. A *gap* is
// the range between two neighbouring measured commits. Each hypothesis puts a step in one gap, or
// two steps in two gaps. Its prior is proportional to the gaps' lengths, and its likelihood is
// Student's t. The posterior is recomputed from all shifts, so more runs can undo a wrong turn.
//
// Builds cost more than runs. So `next()` reruns the commits whose level is most uncertain until a
// gap is 90% likely to have a step, and only then builds that gap's middle. It stops at 99%.
//
// Example, with little noise: commit 16 has a shift of 0.18 (20% slower), and `next()` returns 8.
// Commit 8 has a shift of 0.01, so its level is 0.06 and the gap from 8 to 16 is over 99% likely to
// have the step. `next()` returns 12.

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace hiwater {

class Bisection {
 public:
  struct Gap {
    std::size_t last_before;
    std::size_t first_after;
    double probability;  ///< That a step lies here. Uniform over the gap's commits.
  };

  /// `shifts` are the last commit's, and must show that it is worse.
  Bisection(std::size_t last_commit, const std::vector<double>& shifts);

  void add(std::size_t commit, double shift) { shifts_[commit].push_back(shift); }

  /// The commit timed out or ran out of memory. It counts as bad, though it has no shift.
  void mark_out_of_resources(std::size_t commit);
  /// The commit does not build or run, and is skipped as by `git bisect skip`.
  void mark_untestable(std::size_t commit);
  /// Keeps the commit's shifts, but `next()` will not return the commit again.
  void stop_measuring(std::size_t commit) { finished_.insert(commit); }

  /// The commit to run next. Nothing once the steps are located, or no run would help.
  std::optional<std::size_t> next() const;

  /// In commit order. The probabilities add up to the expected number of steps, from 1 to 2.
  std::vector<Gap> gaps() const { return posterior().gaps; }

  /// The gaps with a probability of 50% or more, or else the likeliest gap.
  std::vector<Gap> steps() const;

  /// The last commit's mean shift.
  double total_shift() const;

 private:
  struct Posterior {
    std::vector<Gap> gaps;
    std::map<std::size_t, double> expected_gain;  // Of one more run, by commit.
  };

  Posterior posterior() const;
  double noise() const;
  std::optional<std::size_t> commit_to_build_in(const Gap& gap) const;

  std::size_t last_;
  std::map<std::size_t, std::vector<double>> shifts_;
  std::set<std::size_t> out_of_resources_;
  std::set<std::size_t> untestable_;
  std::set<std::size_t> finished_;
};

/// Updates a step's probability after fresh runs of its two ends have confirmed it. That test's own
/// odds are 100 to 1, but they are discounted because it reuses the same builds.
inline Bisection::Gap after_confirmation(Bisection::Gap step) {
  constexpr double bayes_factor = 10;
  step.probability *= bayes_factor / (1 + (bayes_factor - 1) * step.probability);
  return step;
}

/// The probability at which a step counts as located.
constexpr double bisection_confidence = 0.99;

}  // namespace hiwater
