#pragma once

#include "stats/growth.hpp"
#include "trace/host/observations.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {

/// One source line's memory in each snapshot, summed over the stacks that share the line.
struct LineSeries {
  Holder largest;  ///< The line's largest holder, which represents the line.
  std::vector<stats::TimedValue> bytes;
  std::vector<stats::TimedValue> requested;
  std::vector<double> variance;
  double highest = 0;
};

/// Sorted by `highest`, descending.
std::vector<LineSeries> series_by_line(
    const std::vector<SnapshotSeries::CompactSnapshot>& snapshots, RowBuilder& row_builder);

}  // namespace hiwater
