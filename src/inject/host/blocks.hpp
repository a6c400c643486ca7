#pragma once

#include <array>

#include "inject/core/sorted_addresses.hpp"
#include "inject/core/table.hpp"
#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// One process's tracked heap blocks and mappings. Private hash tables index them by address, and
/// the shared blocks file mirrors them. All calls but `may_hold` need the profiler's mutex.
class Blocks {
 public:
  /// Creates the file, and fills it from the tables, which after a fork have the parent's blocks.
  /// Returns an errno, or 0.
  int open();
  void close();
  bool is_open() const { return header_ != nullptr; }

  /// For a forked child, which does not inherit the file's mapping.
  void forget_file() { header_ = nullptr; }

  trace::BlocksHeader& header() { return *header_; }

  /// The fast path of `free`: a counting Bloom filter, so false positives are possible but rare.
  static bool may_hold(const void* address) {
    return count_for(reinterpret_cast<std::uintptr_t>(address)).load(std::memory_order_relaxed) !=
           0;
  }

  /// How far the tracked bytes would be below their high-water mark after releasing `bytes`.
  std::int64_t drop_after_release(std::uint64_t bytes) const {
    return high_water_bytes_ - live_bytes_ + std::int64_t(bytes);
  }
  void reset_high_water_mark() { high_water_bytes_ = live_bytes_; }

  /// Returns an errno, or 0.
  int add(trace::Block block);

  /// Finds a heap block. Null if the address is not tracked.
  const trace::Block* find(std::uintptr_t address);
  void remove(std::uintptr_t address);

  /// Untracks a range of mapped memory. Returns a mapping that it overlapped, or an empty block.
  trace::Block unmap(std::uintptr_t start, std::size_t bytes);

 private:
  struct IndexEntry {
    std::uint64_t key;
    trace::Block block;
    std::uint32_t slot;
  };
  using Index = Table<IndexEntry, InForks::inherited>;

  static constexpr unsigned filter_bits = 19;
  static inline std::array<std::atomic<std::uint8_t>, 1U << filter_bits> filter;

  /// Nearby heap addresses get nearby counters, so the filter has the heap's cache locality.
  static std::atomic<std::uint8_t>& count_for(std::uintptr_t address) {
    return filter[(address >> 8U ^ address >> (8 + filter_bits)) % filter.size()];
  }

  trace::Block* slots() { return reinterpret_cast<trace::Block*>(header_ + 1); }
  int grow_file(std::size_t slots);
  void free_slot(std::uint32_t slot);
  void change_live_bytes(std::int64_t by);
  int insert(const trace::Block& block);
  void erase(Index& index, IndexEntry* entry);

  Index heap_;
  Index mappings_;
  SortedAddresses mapping_starts_;  // The keys of `mappings_`, which never overlap.
  trace::BlocksHeader* header_ = nullptr;
  std::uint64_t file_number_ = 0;
  std::size_t file_bytes_ = 0;
  std::uint64_t last_serial_ = 0;
  std::uint64_t shared_mapping_count_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t high_water_bytes_ = 0;
  std::uint32_t used_slots_ = 0;
  std::uint64_t free_slot_ = UINT64_MAX;  // A free list, linked through each free slot's `size`.
};

}  // namespace hiwater::inject
