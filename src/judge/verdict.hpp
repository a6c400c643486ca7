#pragma once

// What `versus`, `compare` and `check` have in common: an interval becomes a verdict in one place.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/causes/explanation.hpp"
#include "judge/gate.hpp"
#include "record/history/series.hpp"
#include "stats/summary.hpp"

namespace hiwater {

constexpr double default_threshold = 0.02;

/// The family-wise error rate of one answer, which a Bonferroni correction shares among its
/// intervals. Half of it is a false `worse`.
constexpr double family_alpha = 0.02;

/// Turns ratios into differences. It is the logarithm, or asinh if a value is 0 or less.
class LogScale {
 public:
  explicit LogScale(const std::vector<double>& values);

  double to(double value) const;
  double from(double scaled) const;

  /// `value`, moved along the scale.
  double shifted(double value, double shift) const;

 private:
  double bend_ = 0;
};

/// `changed` is a difference that is not known to be for the better or for the worse.
enum class Outcome { worse, changed, better, unsure, same };
const char* name_of(Outcome outcome);
/// `unsure` for a name that it does not know.
Outcome outcome_named(std::string_view name);

/// What a sure difference is called. A mere guess at the direction can fail a change, but never
/// call it better.
Outcome outcome_of_difference(const Subject& subject, bool has_risen);

struct Verdict {
  Subject subject;
  std::string place;  ///< The machine and its environment, where an answer has several.
  Outcome outcome = Outcome::unsure;
  std::optional<double> base;
  double value = 0;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  std::string reason;  ///< For `unsure`: why, and what would decide it.
  bool suite_wide = false;
  int commits_worse = 0;  ///< For `check`: how many in a row have been, the newest too.
  bool is_final = false;  ///< It is `unsure`, and no number of runs would help.
  /// It is `unsure`, but a pass would be wrong: the estimate is past the threshold and nearly
  /// significant, or there was no way to check it.
  bool may_be_worse = false;
  std::vector<std::pair<double, double>> pairs;    ///< Base and new, where it is of rounds.
  std::shared_ptr<const Explanation> explanation;  ///< Of `worse`, where there were profiles.

  /// By what share of the base the estimate is worse. It is negative for a gain, and 0 with no
  /// base.
  double harm() const;
  /// Whether the estimate is worse than noise could explain, for where nothing measures the noise.
  bool is_far_worse(double threshold) const;
  Gate gate() const;
};

/// What is known of a difference.
struct Evidence {
  LogScale scale;
  Bounds base_bounds;
  Bounds new_bounds;
  double base = 0;
  double shift = 0;                         ///< On the scale.
  std::optional<stats::Interval> interval;  ///< Of the shift.
  std::string remedy;                       ///< What would narrow it.
};

/// A lower bound can prove `worse` and nothing else, and is never a base. An upper bound can prove
/// anything but `worse`. Two upper bounds are compared as they are, as a job's are, whose excess is
/// alike from run to run.
Verdict decide(const Subject& subject, const Evidence& evidence, double threshold,
               double least_change);

/// What a figure depends on, beside the code. Empty text and a rate of 0 are unknown.
struct Conditions {
  std::string cpu;
  std::string gpus;
  std::string gpu_driver;
  double gpu_hertz = 0;
};

/// "the GPU driver changed from 550 to 560", or nothing.
std::string change_in(const Conditions& before, const Conditions& after);

/// A difference that the conditions may explain is no verdict on the code.
void mark_confounded(Verdict& verdict, const Conditions& before, const Conditions& after);

}  // namespace hiwater
