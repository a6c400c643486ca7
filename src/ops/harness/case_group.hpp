#pragma once

#include <string>
#include <vector>

#include "bench/group.hpp"
#include "judge/pairs.hpp"

namespace hiwater {

/// A case of the harness, and any that are judged against it, through all their rounds.
class CaseGroup {
 public:
  /// `siblings` is how many groups of the run have verdicts.
  CaseGroup(std::vector<PlannedCase> cases, double threshold, std::size_t siblings);

  std::string title() const { return cases_.front().title(); }

  void run_round(const CaseSettings& settings);

  /// In the order of the cases.
  std::vector<Result> results() const;

 private:
  void add_pairs(std::vector<Result> round);
  void note_entanglement(std::vector<bool> suspects, const CaseSettings& settings);
  BaselineVerdict verdict_on(std::size_t index, const std::vector<Result>& results) const;

  std::vector<PlannedCase> cases_;
  PairedRounds pairs_;
  std::vector<std::vector<Result>> rounds_;  // By case.
  std::vector<bool> is_entangled_;
  double start_seconds_ = 0;
  double end_seconds_ = 0;
};

}  // namespace hiwater
