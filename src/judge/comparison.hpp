#pragma once

// The whole answer of `versus`, `compare` and `check`, and what it comes to.

#include <string>
#include <vector>

#include "judge/verdict.hpp"

namespace hiwater {

/// A case that has no verdict, or a metric that has lost its figure.
struct UnjudgedCase {
  std::string name;
  Params params;
  std::string message;
  bool may_have_broken = false;  ///< Of one that vanished: nothing shows that this was intended.
  bool is_fixed =
      false;  ///< Of one that failed: it did so only in the base, and so is like a new case.
};

/// A step or a drift for the worse in the base branch's history, neither undone nor accepted.
struct LastingRegression {
  Subject subject;
  double before = 0;
  double after = 0;
  CodeState first;
  CodeState last;
  std::size_t commits = 0;
  bool is_confirmed = false;         ///< It is well beyond the series' noise.
  Outcome outcome = Outcome::worse;  ///< Or `changed`.
};

struct Comparison {
  std::string base;  ///< What was compared, in words.
  std::string candidate;
  double threshold = default_threshold;
  std::vector<Verdict> verdicts;
  std::vector<Verdict> asides;  ///< They are shown, and decide nothing.
  std::vector<UnjudgedCase> appeared;
  std::vector<UnjudgedCase> vanished;
  std::vector<UnjudgedCase> failed;
  std::vector<LastingRegression> steps;
  std::vector<LastingRegression> drifts;
  std::vector<std::string> notes;
  std::vector<std::string> alerts;  ///< Why a pass would mean less than it seems to.
  bool is_in_doubt = false;         ///< An alert says why it cannot pass at all.
  bool has_broken_a_case = false;   ///< One failed that did not fail in the base.
  bool is_of_base_branch = false;   ///< Its steps and drifts then fail it, and are not only told.
  bool has_declared_start =
      false;  ///< The user accepted a commit of a history that is still short.
  bool adds_the_benchmark = false;  ///< The base does not run, as the change adds the files for it.

  std::size_t count(Outcome outcome) const;

  /// Whether any figure had enough behind it to be judged.
  bool has_judged_anything() const;

  /// The steps and drifts that keep it from passing.
  std::size_t count_lasting(Outcome outcome) const;

  /// With `is_strict`, whatever is unsure or has vanished, and any alert, leave it undecided.
  Gate gate(bool is_strict) const;

  void add_doubt(std::string alert);
  /// Takes back the pass of a command whose figures are those of a mere client, or of a harness
  /// that runs for a set time.
  void doubt_what_was_not_measured(const std::vector<Result>& results);
  /// A failure that the base shares is not the new side's doing, and only leaves its case
  /// undecided.
  void find_broken_cases(const std::vector<Record>& base_records);
  void list_failures_of(const Record& record);
};

}  // namespace hiwater
