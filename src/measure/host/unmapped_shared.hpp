#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text/units.hpp"

namespace hiwater {

/// Shared memory outlives the process that filled it, as when forks fill their parent's array or a
/// file in /dev/shm is closed, and is then in nobody's page tables. It shows only in the machine's
/// total. A rise in that may be the tree's if the tree has let go of shared memory, or else as far
/// as it has written that much.
class UnmappedShared {
 public:
  /// `bytes_written` gives what the tree has passed to `write` so far. It is seldom called.
  template <class BytesWritten>
  void tick(Bytes level, Bytes trees_shared, Bytes machines_shared, BytesWritten bytes_written) {
    constexpr Bytes noticeable = 4 * mib;
    const Bytes elsewhere = machines_shared - trees_shared;
    if (!elsewhere_at_start_) elsewhere_at_start_ = elsewhere;
    const Bytes rise = elsewhere - *elsewhere_at_start_;
    let_go_ += std::max<Bytes>(std::exchange(trees_shared_, trees_shared) - trees_shared, 0);
    if (rise < noticeable || level + rise <= ceiling_) return;
    const Bytes held = let_go_ > noticeable ? rise : std::min(rise, let_go_ + bytes_written());
    ceiling_ = std::max(ceiling_, level + held);
  }

  /// The highest level, with such memory.
  Bytes ceiling() const { return ceiling_; }

 private:
  std::optional<Bytes> elsewhere_at_start_;
  Bytes trees_shared_ = 0;
  Bytes let_go_ = 0;
  Bytes ceiling_ = 0;
};

}  // namespace hiwater
