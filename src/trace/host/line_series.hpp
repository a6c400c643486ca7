#pragma once

#include "stats/theil_sen.hpp"
#include "trace/host/snapshot.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {

/// One source line's memory in each snapshot, summed over the stacks that share the line.
struct LineSeries {
  Holder largest;  ///< The line's largest holder, which represents the line.
  std::vector<stats::Point> bytes;
  std::vector<stats::Point> requested;
  std::vector<double> variance;
  double highest = 0;
  std::set<Holder> holders;

  /// Adds the values of a series over the same snapshots.
  void add(const LineSeries& other);
};

/// Sorted by `highest`, descending.
std::vector<LineSeries> series_by_line(const std::vector<CompactSnapshot>& snapshots,
                                       RowBuilder& row_builder);

}  // namespace hiwater
