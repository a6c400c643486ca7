#pragma once

// Turns a confidence interval into a verdict. `versus`, `compare` and `check` all decide here.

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

/// The family-wise error rate of one comparison, split among its intervals (Bonferroni). The
/// intervals are two-sided, so a false `worse` has half of this probability.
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
  double linear_range_ = 0;  // The scale of asinh, or 0 for the logarithm.
};

/// `changed` is a difference that is not known to be for the better or for the worse.
enum class Outcome { worse, changed, better, unsure, same };
const char* name_of(Outcome outcome);
/// `unsure` for an unknown name.
Outcome outcome_named(std::string_view name);

/// The outcome for a significant difference. If the better direction was only guessed from the
/// metric's name, the outcome can be `worse` but never `better`.
Outcome outcome_of_difference(const Subject& subject, bool has_risen);

struct Verdict {
  Subject subject;
  std::string place;  ///< The machine and environment, where a comparison has several.
  Outcome outcome = Outcome::unsure;
  std::optional<double> base;
  double value = 0;
  std::optional<double> ratio;
  std::optional<double> low;  ///< `low` and `high` are the interval of `ratio`.
  std::optional<double> high;
  std::string reason;  ///< For `unsure`: why, and what would decide it.
  bool suite_wide = false;
  int commits_worse = 0;  ///< For `check`: consecutive worse commits, including the newest.
  bool is_final = false;  ///< For `unsure`: more runs would not help.
  /// For `unsure`: the verdict must not pass, because the estimate is past the threshold and nearly
  /// significant, or could not be tested.
  bool may_be_worse = false;
  std::vector<std::pair<double, double>> pairs;    ///< Base and new value of each paired round.
  std::shared_ptr<const Explanation> explanation;  ///< For `worse`, if there were profiles.

  /// How much worse the estimate is, as a fraction of the base. Negative if better; 0 with no base.
  double worsening() const;
  /// For when the noise was not measured: whether the estimate is worse by four assumed sigmas.
  bool is_far_worse(double threshold) const;
  Gate gate() const;
};

/// An estimated difference between the base and the new side: the input of `decide`.
struct Evidence {
  LogScale scale;
  Bounds base_bounds;
  Bounds new_bounds;
  double base = 0;
  double shift = 0;                         ///< New less base, on `scale`.
  std::optional<stats::Interval> interval;  ///< Of `shift`.
  std::string remedy;                       ///< Tells the user how to narrow the interval.
};

/// A difference counts if the interval excludes 0, and the estimate exceeds both the relative
/// `threshold` and the absolute minimum change. A lower bound can prove only `worse`, and is never
/// a base. An upper bound can prove anything but `worse`. Two upper bounds, such as a job's peaks,
/// are compared as if exact, since they overstate alike from run to run.
Verdict decide(const Subject& subject, const Evidence& evidence, double threshold,
               double min_change);

/// The hardware that a figure depends on. Empty text and a rate of 0 mean unknown.
struct Conditions {
  std::string cpu;
  std::string gpus;
  std::string gpu_driver;
  double gpu_hertz = 0;
};

/// "the GPU driver changed from 550 to 560", or nothing.
std::string change_in(const Conditions& before, const Conditions& after);

/// If the conditions differ, the code may not be the cause, so a difference becomes `unsure`.
void mark_confounded(Verdict& verdict, const Conditions& before, const Conditions& after);

}  // namespace hiwater
