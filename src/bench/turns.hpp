#pragma once

// Times several workloads in alternation. Batches that are a moment apart meet the machine at the
// same speed, so their ratio is free of its drift.

#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "bench/sampling.hpp"

namespace hiwater {

/// Is told of each round, and says when there have been enough.
struct StoppingRule {
  /// A result for each workload, with its `time` and `gpu_time` in that round, if it had any.
  std::function<void(const std::vector<Result>&)> add;
  std::function<bool()> is_settled;
};

class Turns {
 public:
  /// A null sampler takes no part. They share what is left of their time limits.
  explicit Turns(std::vector<Sampler*> samplers, unsigned seed = std::random_device()());

  void take_until_settled(const StoppingRule& stopping_rule);

  /// Whose turn it is. After an exception, whose it was.
  std::size_t current() const { return current_; }

  /// Whether that one is much like the first in turns, though the two were far apart in their
  /// warm-ups. The later one's set-up may then have changed what the earlier one runs.
  bool seems_entangled(std::size_t index) const;

 private:
  std::vector<Result> take_round();

  std::vector<Sampler*> samplers_;
  std::vector<std::size_t> order_;
  std::vector<double> quickest_;
  std::uint64_t fixed_batch_ = UINT64_MAX;
  int passes_ = 1;
  bool primes_ = true;  // All or none.
  std::size_t current_ = 0;
  std::minstd_rand random_;
};

}  // namespace hiwater
