#pragma once

#include <array>

#include "base/text/units.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// The host memory of this process and its descendants, for before-and-after leak checks. It is
/// counted in several ways, since each misses something.
struct HostLevel {
  enum Count {
    resident,    ///< Anonymous and shared pages. It misses blocks that are untouched or fill holes.
    in_malloc,   ///< glibc's live blocks, written to or not. It misses direct mappings.
    in_objects,  ///< An interpreter's small objects, as estimated by the caller.
    count_kinds,
  };

  std::array<Bytes, count_kinds> counts{};

  static Reading<HostLevel> now(Bytes object_bytes = 0);

  /// The largest rise of any count, or 0.
  Bytes growth_since(const HostLevel& before) const;
};

}  // namespace hiwater
