#pragma once

// Tests the newest point of each series against its prediction interval. See check.hpp.

#include <vector>

#include "judge/changes.hpp"
#include "judge/check_context.hpp"
#include "judge/prediction.hpp"

namespace hiwater {

struct SeriesTest {
  const MetricSeries* series;
  LogScale scale;
  PredictionError error;  ///< After subtracting the neighbours' common factor, where that applies.
  double shift_against_suite;  ///< The shift if the suite's median is subtracted instead.
  bool suite_wide;
  double measured_shift;  ///< The shift with no common factor subtracted.
};

struct MachineTests {
  std::vector<SeriesTest> tests;
  std::vector<Change> changes;
};

/// The tests and the past changes of those series that have enough history.
MachineTests tests_on(const MachineHistory& machine, double threshold);

/// The points before the newest that can be a base, oldest first.
std::vector<SeriesPoint> base_points_of(const MetricSeries& series);

/// `critical_value` is from `outlier_threshold`. A regression that a pull request inherits from its
/// base is appended to `worse_in_base`, and the returned verdict is on the remainder.
Verdict verdict_on(const MachineHistory& machine, const SeriesTest& test, double alpha,
                   double critical_value, const CheckContext& context,
                   std::vector<Verdict>& worse_in_base);

}  // namespace hiwater
