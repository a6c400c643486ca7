#pragma once

#include <string>
#include <vector>

#include "bench/group.hpp"
#include "judge/pairs.hpp"

namespace hiwater {

/// One harness case and any cases that have it as their baseline. Collects their results over all
/// rounds.
class CaseGroup {
 public:
  /// The first case is the baseline. `siblings` is the number of groups in the run that have
  /// verdicts, and so share one error rate (Bonferroni).
  CaseGroup(std::vector<PlannedCase> cases, double threshold, std::size_t siblings);

  std::string title() const { return cases_.front().title(); }

  void run_round(const CaseSettings& settings);

  /// One result per case, pooled over the rounds, in the order of the cases.
  std::vector<Result> results() const;

 private:
  void add_pairs(std::vector<Result> round);
  void confirm_interference(std::vector<bool> suspects, const CaseSettings& settings);
  BaselineVerdict verdict_on(std::size_t index, const std::vector<Result>& results) const;

  std::vector<PlannedCase> cases_;
  PairedRounds pairs_;
  std::vector<std::vector<Result>> rounds_;  // By case.
  std::vector<bool> has_interference_;       ///< By case: its set-up seems to affect the baseline.
  double start_seconds_ = 0;
  double end_seconds_ = 0;
};

}  // namespace hiwater
