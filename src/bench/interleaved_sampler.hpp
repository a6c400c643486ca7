#pragma once

// Times several workloads in alternation. Batches that run back to back see the machine at the same
// speed, so its drift cancels out of their ratio. In a round, each workload takes one sample, in
// random order. With a device it takes two: one with the stream blocked, and one without.

#include <functional>
#include <random>
#include <vector>

#include "bench/sampling.hpp"

namespace hiwater {

/// The caller's statistical test, which receives each round and decides when there have been
/// enough.
struct StoppingRule {
  /// Receives one result for each workload, with the `time` and `gpu_time` measured in that round.
  std::function<void(const std::vector<Result>&)> add;
  std::function<bool()> is_settled;
};

class InterleavedSampler {
 public:
  /// Null samplers are skipped. The others pool what is left of their time limits.
  explicit InterleavedSampler(std::vector<Sampler*> samplers,
                              unsigned seed = std::random_device()());

  void take_until_settled(const StoppingRule& stopping_rule);

  /// The index of the running sampler. After an exception, that of the sampler that threw.
  std::size_t current() const { return current_; }

  /// Whether workloads 0 and `index` differed widely in their warm-ups, but little when
  /// interleaved. The later case's set-up may then have changed what the first case runs, say
  /// through a global.
  bool setups_may_interfere(std::size_t index) const;

 private:
  std::vector<Result> take_round();

  std::vector<Sampler*> samplers_;
  std::vector<std::size_t> order_;
  std::vector<double> fastest_seconds_;
  std::uint64_t fixed_batch_ = UINT64_MAX;
  int samples_per_round_ = 1;
  bool uses_priming_ = true;  // Either all workloads are primed, or none.
  std::size_t current_ = 0;
  std::minstd_rand random_;
};

}  // namespace hiwater
