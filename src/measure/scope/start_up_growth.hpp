#pragma once

// The part of a scope's host growth that only the first code to use a library pays: its lazy
// imports, and the pages of shared libraries that it is the first to touch. A test's limit leaves
// that out, so that its verdict does not depend on the order of the tests.

#include <vector>

#include "base/system/clock.hpp"
#include "record/timeline.hpp"

namespace hiwater {

class StartUpGrowth {
 public:
  StartUpGrowth();

  /// Call as the scope opens.
  void start_clock() { start_seconds_ = monotonic_seconds(); }

  void begin_import();
  void end_import();

  /// How much lower the peak of the scope's timeline would have been without its start-up.
  Bytes share_of_peak(const std::vector<TimelinePoint>& timeline) const;

 private:
  struct Import {
    double start_seconds;  ///< On the scope's clock.
    Bytes bytes;           ///< The rise in anonymous memory and in libraries' pages.
  };

  double start_seconds_ = 0;
  Bytes known_library_bytes_;  // Those from before the scope, and those that `imports_` has.
  Bytes anonymous_before_import_ = 0;
  std::vector<Import> imports_;
};

}  // namespace hiwater
