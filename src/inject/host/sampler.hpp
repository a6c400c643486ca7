#pragma once

// Chooses which of a thread's allocations to track, by stratified sampling. The bytes that the
// thread requests form one stream, which is cut into strata, and one random byte is drawn from each
// stratum. The block that contains a drawn byte is chosen, with that stratum's size as its weight.
// A block's expected weight is thus its size, so totals by call stack are unbiased. A block at
// least as large as a stratum is left out of the stream and always chosen, with a weight of 0,
// which means its own size.
//
// A stratum starts at 128 KiB. It doubles, up to 1 MiB, while recording the chosen blocks costs too
// much of the thread's time, and halves again when the cost is low.
//
// Example: with strata of 128 KiB, a thread allocates 1,024 blocks of 1 KiB. They span 8 strata, so
// 8 blocks are chosen, each weighing 128 KiB: 1 MiB in all. Most others cost one subtraction.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/hash/mixing.hpp"

namespace hiwater::inject {

/// One thread's sampler. A zero-filled object is ready for a new thread.
class Sampler {
 public:
  static constexpr std::int64_t min_stratum_bytes = std::int64_t{128} << 10U;
  static constexpr std::int64_t max_stratum_bytes = std::int64_t{1} << 20U;

  /// The fast path: true if the block is not chosen. If it is false and the allocation succeeds,
  /// the caller must call `choose`.
  bool try_skip(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(countdown_bytes_)) return false;
    countdown_bytes_ -= static_cast<std::int64_t>(bytes);
    return true;
  }

  /// It changes whenever a block joins the stream.
  std::int64_t countdown_bytes() const { return countdown_bytes_; }

  struct Choice {
    bool is_chosen;
    std::uint32_t weight;
  };

  /// The slow path. `now` returns the time in nanoseconds.
  template <class Clock>
  Choice choose(std::size_t size, Clock now) {
    const auto bytes = static_cast<std::int64_t>(size);
    std::int64_t distance = countdown_bytes_ + beyond_bytes_;
    if (stratum_bytes_ == 0) {
      reseed(adjusted_at_nanoseconds_ = now());
      stratum_bytes_ = min_stratum_bytes;
      distance = next_gap();
    }
    Choice choice{bytes >= stratum_bytes_, 0};
    if (!choice.is_chosen) {
      for (; distance < bytes; distance += next_gap())
        choice = {true, static_cast<std::uint32_t>(choice.weight + drawn_stratum_bytes_)};
      distance -= bytes;
    }
    if (choice.is_chosen && ++chosen_count_ % choices_per_adjustment == 0) adjust_stratum(now());
    // The countdown stays below one stratum, so that the fast path never skips a large block.
    countdown_bytes_ = std::min(distance, stratum_bytes_ - 1);
    beyond_bytes_ = distance - countdown_bytes_;
    return choice;
  }

  /// Reports the time that recording a chosen block took.
  void add_overhead(std::int64_t nanoseconds) { overhead_nanoseconds_ += nanoseconds; }

  void reseed(std::uint64_t seed) {
    random_ = hash_combine(seed, reinterpret_cast<std::uintptr_t>(this));
  }

 private:
  static constexpr int choices_per_adjustment = 32;

  /// Draws a byte from the next stratum, and returns its distance from the previous drawn byte.
  std::int64_t next_gap() {
    const std::int64_t rest = drawn_stratum_bytes_ - drawn_offset_;
    drawn_stratum_bytes_ = stratum_bytes_;
    random_ += 0x9e3779b97f4a7c15U;
    drawn_offset_ = static_cast<std::int64_t>(hash_combine(hash_combine(0, random_), 0) >> 32U) %
                    stratum_bytes_;
    return rest + drawn_offset_;
  }

  /// Aims to keep the overhead between 0.2% (1/500) and 0.6% (1/160) of the elapsed time.
  void adjust_stratum(std::int64_t now) {
    const std::int64_t elapsed = now - std::exchange(adjusted_at_nanoseconds_, now);
    const std::int64_t overhead = std::exchange(overhead_nanoseconds_, 0);
    if (160 * overhead > elapsed) stratum_bytes_ = std::min(2 * stratum_bytes_, max_stratum_bytes);
    if (500 * overhead < elapsed) stratum_bytes_ = std::max(stratum_bytes_ / 2, min_stratum_bytes);
  }

  std::int64_t countdown_bytes_ = 0;  // The bytes that the fast path may still skip.
  std::int64_t beyond_bytes_ = 0;     // From the end of the countdown to the drawn byte.
  std::int64_t stratum_bytes_ = 0;
  std::int64_t drawn_offset_ = 0;         // The drawn byte's offset in its stratum.
  std::int64_t drawn_stratum_bytes_ = 0;  // The size of that stratum.
  std::int64_t adjusted_at_nanoseconds_ = 0;
  std::int64_t overhead_nanoseconds_ = 0;
  std::uint64_t random_ = 0;
  std::uint32_t chosen_count_ = 0;
};

}  // namespace hiwater::inject
