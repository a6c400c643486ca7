#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text/units.hpp"

namespace hiwater {

/// Bounds shared memory that is in no process's page tables, as when forks fill their parent's
/// array and exit, or a file in /dev/shm is closed. Such memory shows only in the machine's Shmem
/// total. All of a rise in that total may be the tree's if the tree has released shared memory.
/// Otherwise the tree's part is limited by the bytes that it has written.
class UnmappedShared {
 public:
  /// `bytes_written` returns what the tree has passed to `write` so far. It is rarely called.
  template <class BytesWritten>
  void tick(Bytes level, Bytes tree_shmem, Bytes machine_shmem, BytesWritten bytes_written) {
    constexpr Bytes noise_bytes = 4 * mib;
    const Bytes elsewhere = machine_shmem - tree_shmem;
    if (!elsewhere_at_start_) elsewhere_at_start_ = elsewhere;
    const Bytes rise = elsewhere - *elsewhere_at_start_;
    released_ += std::max<Bytes>(std::exchange(tree_shmem_, tree_shmem) - tree_shmem, 0);
    if (rise < noise_bytes || level + rise <= upper_bound_) return;
    const Bytes held = released_ > noise_bytes ? rise : std::min(rise, released_ + bytes_written());
    upper_bound_ = std::max(upper_bound_, level + held);
  }

  /// The highest level so far, including such memory.
  Bytes upper_bound() const { return upper_bound_; }

 private:
  std::optional<Bytes> elsewhere_at_start_;
  Bytes tree_shmem_ = 0;
  Bytes released_ = 0;
  Bytes upper_bound_ = 0;
};

}  // namespace hiwater
