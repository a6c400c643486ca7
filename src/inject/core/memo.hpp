#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/hash/mixing.hpp"

namespace hiwater::inject {

/// Remembers recent answers by the hash of their question, with no lock: a slot that two threads
/// have written at once fails its checksum, and is a miss like any other.
template <class Answer, std::size_t size>
class Memo {
 public:
  template <class Compute>
  Answer answer(std::uint64_t question, Compute compute) {
    Slot& slot = slots_[question % size];
    Words words;
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = slot[i].load(relaxed);
    if (slot.back().load(relaxed) == checksum(question, words)) return std::bit_cast<Answer>(words);

    const Answer fresh = compute();
    words = std::bit_cast<Words>(fresh);
    for (std::size_t i = 0; i < words.size(); ++i) slot[i].store(words[i], relaxed);
    slot.back().store(checksum(question, words), relaxed);
    return fresh;
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  using Words = std::array<std::uint64_t, sizeof(Answer) / 8>;
  using Slot = std::array<std::atomic<std::uint64_t>, std::tuple_size_v<Words> + 1>;

  static std::uint64_t checksum(std::uint64_t question, const Words& words) {
    for (const std::uint64_t word : words) question = std::rotl(question, 21) + word;
    return question;
  }

  std::array<Slot, size> slots_;
};

}  // namespace hiwater::inject
