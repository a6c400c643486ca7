#pragma once

#include "inject/gpu/allocation_table.hpp"

namespace hiwater::inject {

/// The blocks that caching allocators (pools) have handed out in one process. Every call needs the
/// shared file's lock. A zero-filled object is empty.
class PoolTable {
 public:
  void add(AllocationTable& table, PoolBlock block, trace::Offset stack);
  void remove(AllocationTable& table, std::uint64_t key);

  /// A block whose addresses are unmapped holds no memory until they are mapped again, as in vLLM's
  /// sleep mode. What is then mapped under it is its pool's.
  void before_unmap(AllocationTable& table, std::uint64_t start, std::uint64_t bytes);
  void after_map(AllocationTable& table, std::uint64_t start, std::uint64_t bytes);

  /// Records the total that a pool has reserved on a device. Returns the change, which may be
  /// negative.
  std::int64_t note_reserve(AllocationTable& table, trace::Pool pool, trace::Device device,
                            std::int64_t bytes);

  /// A pool takes memory from the driver in segments, and can return only empty segments.
  void add_segment(trace::Pool pool, std::uint64_t start, std::uint64_t bytes);

  /// After a failed allocation: splits each segment's free bytes equally among the live blocks that
  /// prevent its release, and stores each stack's total in `StackEntry::pinned`. Returns the bytes
  /// of the segments that have no block, as far as the driver's calls are traced.
  std::int64_t attribute_fragmentation(AllocationTable& table, trace::Pool pool,
                                       trace::Device device);

 private:
  struct Block {
    std::uint64_t key;
    std::uint64_t address;
    std::uint64_t bytes;
    trace::Offset entry;
    std::uint64_t segment;
    bool is_unmapped;
  };

  struct Segment {
    std::uint64_t key;  // Its start.
    std::uint64_t bytes;
    std::uint64_t serial;
    trace::Pool pool;
    std::uint64_t live_bytes;
    std::uint64_t blocks;
  };

  Segment* segment_of(const Block& block);

  Table<Block> blocks_;
  Table<Segment> segments_;
  std::uint64_t last_serial_ = 0;
};

}  // namespace hiwater::inject
