#pragma once

// Paired comparison of variants (commands, builds or functions) with the first, the base. Every
// variant runs once in each *round*. The statistic is the log ratio within a round, so changes in
// the machine's speed between rounds cancel.
//
// The interval is a confidence sequence: it stays valid however often it is evaluated, so a caller
// may stop as soon as the verdicts are clear. It needs five rounds, though a large difference in
// memory is accepted after two. The contrasts that decide between pass and fail share an error rate
// of 1% (Bonferroni).
//
// The interval describes the typical round. A verdict falls back to `unsure` if a few slow rounds
// make the mean time contradict it, or if two runs take far more memory than any run of the base.
//
// Example: the base takes 100, 130, 90, 120 and 105 ms, and a variant 110, 143, 99, 132 and 116 ms.
// The two samples overlap widely, but every round's ratio is 1.10, so the variant is 10% worse.

#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

/// For functions that alternate within one process, whose pairs are far less noisy than commands'.
constexpr double default_function_threshold = 0.01;

/// Whether a round's variants run one after another, or at once on one core.
enum class Pairing { in_turns, together };

/// One metric of one variant, to be compared with the first variant's.
struct Contrast {
  std::size_t variant;
  Subject subject;
  bool is_aside = false;  ///< Shown, but does not decide between pass and fail.
};

/// A contrast for every variant but the first, in each of these catalogue metrics.
std::vector<Contrast> contrasts_of(const std::vector<std::string>& names,
                                   const std::vector<std::string_view>& metrics);

/// The default metrics of commands. CPU time is an aside, except with `together`, where it replaces
/// wall time.
std::vector<Contrast> contrasts_of_commands(const std::vector<std::string>& names, Pairing pairing);

/// Where a wall time is `unsure` and the CPU time `worse`, promotes that aside to a verdict.
void promote_cpu_time_regressions(Comparison& comparison);

/// Whether both sides use too little memory to be worth a row, as most cases and functions do.
bool is_negligible_memory(const Verdict& verdict);

/// Accumulates the rounds. A contrast that has no figures in any round gets no verdict.
class PairedRounds {
 public:
  /// `family_size` is the number of `PairedRounds` that share one error rate.
  PairedRounds(const std::vector<Contrast>& contrasts, double threshold,
               std::size_t family_size = 1);

  /// `round` has a result for each variant, in order.
  void add(const std::vector<Result>& round);

  std::size_t rounds() const { return rounds_; }

  /// The caller fills in the descriptions `base` and `candidate`.
  Comparison comparison() const;

  /// The stopping rule: true once no verdict is left that more rounds could decide. Evaluating it
  /// costs more as rounds accumulate, so it is evaluated at geometrically spaced rounds, and is
  /// false in between. With `stops_at_worse`, one `worse` verdict is enough after eight rounds.
  bool has_enough_rounds(bool stops_at_worse = false);

  /// Call when no later round will measure memory, so that `unsure` verdicts on it are not waited
  /// for.
  void stop_waiting_for_memory() { is_memory_done_ = true; }

 private:
  struct Pairs : Contrast {
    struct Figures {
      std::vector<double> base;
      std::vector<double> candidate;
      Bounds base_bounds;
      Bounds candidate_bounds;
    };
    Figures all;
    Figures exact;  ///< Only the rounds in which neither figure is a lower or upper bound.
  };

  Verdict verdict_on(const Pairs& pairs, double alpha) const;

  double threshold_;
  std::size_t family_size_;
  std::size_t rounds_ = 0;
  std::size_t next_evaluation_ = 0;
  bool is_memory_done_ = false;
  std::vector<Pairs> pairs_;
};

}  // namespace hiwater
