#pragma once

// Tells whether memory keeps growing. Every leak verdict that rests on growth comes from here.
//
// The input is a series of levels over the program's own progress, such as its number of
// allocations, so that a pause takes no room. The series is reduced to its lower envelope, the
// memory that was never given back, which temporary allocations do not affect. Its *life* begins
// where the envelope starts to rise, and the first quarter of that is taken as warm-up. The trend
// of the rest is the Theil-Sen slope.
//
//   growing   The slope is above 0 with 95% confidence, and the rise goes on to the end.
//   flat      The rise is within the resolution, or is one step, or has finished.
//   unknown   Anything between. `doubt` says what.
//
// Example: a cache that fills in the first 60% of its life is flat. If it fills in 85%, the result
// is unknown, since a leaking loop that is followed by a last piece of work looks the same.

#include <vector>

#include "stats/theil_sen.hpp"

namespace hiwater::stats {

/// How finely a series can be read.
struct GrowthResolution {
  double bytes = 0;        ///< A rise of up to this much is not growth.
  double noise_bytes = 0;  ///< The standard error of a level.
  double step_length = 0;  ///< A rise within this much progress is one step.
};

struct Growth {
  enum class Verdict { flat, growing, unknown };

  Verdict verdict = Verdict::flat;
  const char* doubt = "";  ///< Completes "its memory rose, but …".
  double slope = 0;        ///< In bytes per unit of progress.
  double bytes = 0;        ///< How much it grew over its life.
  double settled_at = 0;   ///< The progress at which its warm-up ended.
  double ended_at = 0;     ///< The progress after which it was only released.

  bool is_growing() const { return verdict == Verdict::growing; }

  /// For a caller that knows more than the levels show.
  void doubt_that(const char* reason) {
    verdict = Verdict::unknown;
    doubt = reason;
  }
};

/// Each point's `x` is the progress, in ascending order, and its `y` is a level in bytes.
Growth detect_growth(std::vector<Point> levels, const GrowthResolution& resolution);

}  // namespace hiwater::stats
