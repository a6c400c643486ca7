#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "inject/core/memo.hpp"

namespace hiwater::inject {

/// Chooses among one thread's allocations, by stratified sampling. The bytes that it asks for are
/// cut into strata, and one byte is drawn from each. The block that holds that byte stands for the
/// whole stratum. A block as large as a stratum stands for itself. All zero bytes are a new
/// thread's.
class Sampler {
 public:
  static constexpr std::int64_t least_stratum = std::int64_t{128} << 10U;
  static constexpr std::int64_t most_stratum = std::int64_t{1} << 20U;

  /// The fast path. If it is false and there is a block, `choose` must follow.
  bool passes(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(countdown_)) return false;
    countdown_ -= static_cast<std::int64_t>(bytes);
    return true;
  }

  struct Choice {
    bool is_chosen;
    std::uint32_t weight;
  };

  /// `now` gives nanoseconds.
  template <class Clock>
  Choice choose(std::size_t size, Clock now) {
    const auto bytes = static_cast<std::int64_t>(size);
    std::int64_t distance = countdown_ + beyond_;
    if (stratum_ == 0) {
      reseed(paced_at_ = now());
      stratum_ = least_stratum;
      distance = next_gap();
    }
    Choice choice{bytes >= stratum_, 0};
    if (!choice.is_chosen) {
      for (; distance < bytes; distance += next_gap())
        choice = {true, static_cast<std::uint32_t>(choice.weight + drawn_from_)};
      distance -= bytes;
    }
    if (choice.is_chosen && ++chosen_ % choices_a_pace == 0) keep_pace(now());
    // No further, so that a block that stands for itself never passes.
    countdown_ = std::min(distance, stratum_ - 1);
    beyond_ = distance - countdown_;
    return choice;
  }

  void spent(std::int64_t nanoseconds) { spent_ += nanoseconds; }

  void reseed(std::uint64_t seed) { random_ = mixed(seed, reinterpret_cast<std::uintptr_t>(this)); }

 private:
  static constexpr int choices_a_pace = 32;

  /// From the byte that was drawn last to the next.
  std::int64_t next_gap() {
    const std::int64_t rest = drawn_from_ - drawn_;
    drawn_from_ = stratum_;
    random_ += 0x9e3779b97f4a7c15U;
    drawn_ = static_cast<std::int64_t>(mixed(mixed(0, random_), 0) >> 32U) % stratum_;
    return rest + drawn_;
  }

  /// Holds what the choices cost between 0.2% and 0.6% of the thread's time, as far as it can.
  void keep_pace(std::int64_t now) {
    const std::int64_t elapsed = now - std::exchange(paced_at_, now);
    const std::int64_t spent = std::exchange(spent_, 0);
    if (160 * spent > elapsed) stratum_ = std::min(2 * stratum_, most_stratum);
    if (500 * spent < elapsed) stratum_ = std::max(stratum_ / 2, least_stratum);
  }

  std::int64_t countdown_ = 0;
  std::int64_t beyond_ = 0;  // From the end of the countdown to the byte that was drawn.
  std::int64_t stratum_ = 0;
  std::int64_t drawn_ = 0;
  std::int64_t drawn_from_ = 0;  // The size of that byte's stratum.
  std::int64_t paced_at_ = 0;
  std::int64_t spent_ = 0;
  std::uint64_t random_ = 0;
  std::uint32_t chosen_ = 0;
};

}  // namespace hiwater::inject
