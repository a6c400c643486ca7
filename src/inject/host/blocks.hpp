#pragma once

#include <array>

#include "inject/core/table.hpp"
#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// The blocks of one process that are being followed. It finds them by private tables, and shows
/// them in a file. All but `may_hold` need its owner's lock.
class Blocks {
 public:
  /// Makes the file, with the blocks that are in the tables: those of the parent, after a fork.
  /// Returns an errno, or 0.
  int open();
  void close();
  bool is_open() const { return header_ != nullptr; }

  /// The file's mapping is not inherited.
  void forget_file() { header_ = nullptr; }

  trace::BlocksHeader& header() { return *header_; }

  /// The fast path of `free`: a counting filter, which is rarely true of another address.
  static bool may_hold(const void* address) {
    return count_for(reinterpret_cast<std::uintptr_t>(address)).load(std::memory_order_relaxed) !=
           0;
  }

  /// How far the bytes of all blocks would be below their highest, with `bytes` more released.
  std::int64_t fall_with(std::uint64_t bytes) const {
    return highest_ - live_ + std::int64_t(bytes);
  }
  void forget_highest() { highest_ = live_; }

  /// Returns an errno, or 0.
  int add(trace::Block block);

  /// On the heap. Null if it is not followed.
  const trace::Block* find(std::uintptr_t address);
  void remove(std::uintptr_t address);

  /// Takes a range out of the mappings. Returns one that it was part of, or an empty block.
  trace::Block unmap(std::uintptr_t start, std::size_t bytes);

 private:
  struct Known {
    std::uint64_t key;
    trace::Block block;
    std::uint32_t slot;
  };
  using Index = Table<Known, InForks::inherited>;

  static constexpr unsigned filter_bits = 19;
  static inline std::array<std::atomic<std::uint8_t>, 1U << filter_bits> filter;

  /// Neighbours in the heap are neighbours here, so the cache that serves one serves the other.
  static std::atomic<std::uint8_t>& count_for(std::uintptr_t address) {
    return filter[(address >> 8U ^ address >> (8 + filter_bits)) % filter.size()];
  }

  trace::Block* slots() { return reinterpret_cast<trace::Block*>(header_ + 1); }
  int make_room(std::size_t slots);
  void free_slot(std::uint32_t slot);
  int insert(const trace::Block& block);
  void erase(Index& index, Known* known);

  Index heap_;
  Index mappings_;
  std::uintptr_t newest_mapping_ = 0;
  trace::BlocksHeader* header_ = nullptr;
  std::uint64_t file_number_ = 0;
  std::size_t file_bytes_ = 0;
  std::uint64_t last_serial_ = 0;
  std::int64_t live_ = 0;
  std::int64_t highest_ = 0;
  std::uint32_t used_slots_ = 0;
  std::uint64_t free_slot_ = UINT64_MAX;  // Each free slot's `size` names the next.
};

}  // namespace hiwater::inject
