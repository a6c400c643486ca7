#pragma once

// A series is *quiet* if its noise is so small that any large jump was caused by the code. Such a
// jump starts a segment, even one of a single point, and so does not widen the prediction interval.
//
// Example: a size that is 100, 100, 100, 180, 100, 100 MiB is quiet, and 180 is a segment. In a
// time with 3% of noise, a single point like that is an outlier.

#include "judge/prediction.hpp"
#include "stats/segmentation.hpp"

namespace hiwater {

/// The states at which a quiet series jumps. Nothing if the series is not quiet.
std::optional<std::vector<std::size_t>> jumps_if_quiet(const stats::Row& row,
                                                       const SeriesTraits& traits);

/// The index of the segment that `newest` is compared with: the last one of three points or more,
/// or else the first. But an improvement becomes the base at once, unless it is one point that
/// `newest` has undone.
std::size_t base_segment_of_quiet_series(const stats::Row& row,
                                         const stats::Segmentation& segmentation, double newest,
                                         const SeriesTraits& traits);

/// The height of the highest spike in a quiet series: a short segment that is too low to have been
/// caused by the code. 0 if there is none.
double highest_spike(const stats::Row& row, const std::vector<stats::Segment>& segments,
                     const SeriesTraits& traits);

}  // namespace hiwater
