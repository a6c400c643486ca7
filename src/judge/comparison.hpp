#pragma once

// The result of `versus`, `compare` and `check`: all their verdicts, and the pass or fail rule.

#include <string>
#include <vector>

#include "judge/verdict.hpp"

namespace hiwater {

/// A case that has no verdict, or a metric that has lost its figure.
struct UnjudgedCase {
  std::string name;
  Params params;
  std::string message;
  bool may_have_broken = false;  ///< If it vanished: nothing shows that this was intended.
  bool is_fixed = false;         ///< If it failed: only in the base, so it counts as a new case.
};

/// A step or a drift for the worse in the base branch's history, neither undone nor accepted.
struct LastingRegression {
  Subject subject;
  double before = 0;
  double after = 0;
  CodeState first;  ///< The last commit before the change.
  CodeState last;   ///< The first commit with all of the change.
  std::size_t commits = 0;
  bool is_confirmed = false;         ///< Well beyond the noise, and not due to the machine.
  Outcome outcome = Outcome::worse;  ///< Or `changed`.
};

struct Comparison {
  std::string base;  ///< This and `candidate` describe the two sides to the user.
  std::string candidate;
  double threshold = default_threshold;
  std::vector<Verdict> verdicts;
  std::vector<Verdict> asides;  ///< Shown, but without effect on the gate.
  std::vector<UnjudgedCase> appeared;
  std::vector<UnjudgedCase> vanished;
  std::vector<UnjudgedCase> failed;
  std::vector<LastingRegression> steps;
  std::vector<LastingRegression> drifts;
  std::vector<std::string> notes;
  std::vector<std::string> alerts;  ///< Warnings that a pass means less than it seems to.
  bool is_inconclusive = false;     ///< The gate cannot pass, and an alert says why.
  bool has_new_failure = false;     ///< A case fails that did not fail in the base.
  bool is_on_base_branch = false;   ///< If so, `steps` and `drifts` affect the gate.
  bool has_accepted_start = false;  ///< Too few commits follow an accepted one; the gate passes.
  bool adds_the_benchmark = false;  ///< The base cannot run, as it lacks the benchmark's files.

  std::size_t count(Outcome outcome) const;

  /// Whether any verdict has an interval or a definite outcome.
  bool has_judged_anything() const;

  /// Counts the confirmed steps and drifts with this outcome. Always 0 off the base branch.
  std::size_t count_lasting(Outcome outcome) const;

  /// Fails on a `worse` verdict, a new failure or a lasting `worse`. `changed` and `may_be_worse`
  /// make it unknown. With `is_strict`, any unsure verdict, vanished case or alert also prevents a
  /// pass.
  Gate gate(bool is_strict) const;

  void mark_inconclusive(std::string alert);
  /// Turns a verdict that is not `worse` into `unsure` with `may_be_worse`, if its figure does not
  /// reflect the work: the memory of a client whose daemon does the work, and the time of a
  /// benchmark harness that runs for a fixed duration.
  void make_unrepresentative_verdicts_unsure(const std::vector<Result>& results);
  /// Sets `has_new_failure`. A case that also fails in the base only makes the gate unknown.
  void detect_new_failures(const std::vector<Record>& base_records);
  void add_failures_of(const Record& record);
};

}  // namespace hiwater
