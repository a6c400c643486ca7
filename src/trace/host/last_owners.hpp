#pragma once

// Remembers which stack last held each part of a process's heap, so that pages which the allocator
// keeps after a `free` can be attributed to a line.
//
// It sees only the blocks that were live at some snapshot. Those are the ones that matter, since a
// process waits for a snapshot before it frees memory at a new peak. A sampled block stands for the
// addresses around it.

#include <map>
#include <vector>

#include "probe/host/pagemap.hpp"
#include "protocol/host_layout.hpp"
#include "trace/lines/shares.hpp"

namespace hiwater {

class LastOwners {
 public:
  /// Compares the slots of the block file with those of the previous call.
  void update(const std::vector<trace::Block>& slots);

  const std::vector<trace::Block>& slots() const { return slots_; }

  /// The resident bytes of the freed ranges that no live block has taken since, as `freed` holders.
  Shares resident_freed(const Pagemap& pagemap);

  /// Whether a block that has been freed lay in this range.
  bool overlaps(std::uint64_t start, std::uint64_t end) const;

 private:
  struct Range {
    std::uint64_t end;
    trace::Offset stack;
  };

  void forget(std::uint64_t start, std::uint64_t end);

  std::vector<trace::Block> slots_;
  std::map<std::uint64_t, Range> freed_;  // By start address. They do not overlap.
};

}  // namespace hiwater
