#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/hash/mixing.hpp"

namespace hiwater::inject {

/// A lock-free, direct-mapped cache, whose keys must already be hashes. A slot that two threads
/// have written at once fails its checksum, and counts as a miss.
template <class Value, std::size_t size>
class Memo {
 public:
  template <class Compute>
  Value get_or_compute(std::uint64_t key, Compute compute) {
    Slot& slot = slots_[key % size];
    Words words;
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = slot[i].load(relaxed);
    if (slot.back().load(relaxed) == checksum(key, words)) return std::bit_cast<Value>(words);

    const Value computed = compute();
    words = std::bit_cast<Words>(computed);
    for (std::size_t i = 0; i < words.size(); ++i) slot[i].store(words[i], relaxed);
    slot.back().store(checksum(key, words), relaxed);
    return computed;
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  using Words = std::array<std::uint64_t, sizeof(Value) / 8>;
  using Slot = std::array<std::atomic<std::uint64_t>, std::tuple_size_v<Words> + 1>;

  static std::uint64_t checksum(std::uint64_t key, const Words& words) {
    for (const std::uint64_t word : words) key = std::rotl(key, 21) + word;
    return key;
  }

  std::array<Slot, size> slots_;
};

}  // namespace hiwater::inject
