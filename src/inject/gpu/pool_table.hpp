#pragma once

#include "inject/gpu/allocation_table.hpp"

namespace hiwater::inject {

/// One process's blocks in pools. Like its `AllocationTable`, they need the shared file's lock, and
/// all zero bytes are empty ones.
class PoolTable {
 public:
  void add(AllocationTable& books, PoolBlock block, trace::Offset stack);
  void remove(AllocationTable& books, std::uint64_t key);

  /// Returns by how much it has risen.
  std::int64_t note_reserve(AllocationTable& books, trace::Pool pool, trace::Device device,
                            std::int64_t bytes);

  /// A pool takes memory from the driver in segments, and can give back only empty ones.
  void add_segment(std::uint64_t start, std::uint64_t bytes);

  /// Charges each segment's free bytes, in equal parts, to the stacks of the blocks in it.
  void find_pinned(AllocationTable& books, trace::Pool pool, trace::Device device);

 private:
  struct Block {
    std::uint64_t key;
    std::uint64_t address;
    std::uint64_t bytes;
    trace::Offset entry;
    std::uint64_t segment;
  };

  struct Segment {
    std::uint64_t key;  // Its start.
    std::uint64_t bytes;
    std::uint64_t serial;
    std::uint64_t live_bytes;
    std::uint64_t blocks;
  };

  Segment* segment_of(const Block& block);

  Table<Block> blocks_;
  Table<Segment> segments_;
  std::uint64_t last_serial_ = 0;
};

}  // namespace hiwater::inject
