#pragma once

#include "base/text/units.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// The host memory of this process and its descendants, for before-and-after leak checks. It is
/// counted in two ways: RSS misses untouched blocks, and malloc's count misses direct mappings.
struct HostLevel {
  /// Python allocates small objects in arenas of this size, so less growth than this is noise.
  static constexpr Bytes resolution = mib;

  Reading<Bytes> resident = Unavailable{};  ///< Anonymous and shared pages.
  Bytes in_malloc = 0;                      ///< glibc's live blocks, written to or not.

  static HostLevel now();

  /// The larger growth of the two counts, or 0 if that is within `resolution`.
  Reading<Bytes> growth_since(const HostLevel& before) const;
};

}  // namespace hiwater
