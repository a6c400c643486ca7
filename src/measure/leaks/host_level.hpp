#pragma once

#include "base/text/units.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// What this process and its descendants hold, by two counts that each miss what the other sees.
struct HostLevel {
  /// Python takes its small objects' memory in steps of this size, and growth below it is noise.
  static constexpr Bytes resolution = mib;

  Reading<Bytes> resident = Unavailable{};  ///< Anonymous and shared pages.
  Bytes in_malloc = 0;                      ///< glibc's live blocks, written to or not.

  static HostLevel now();

  /// 0 if it is within the resolution.
  Reading<Bytes> growth_since(const HostLevel& before) const;
};

}  // namespace hiwater
