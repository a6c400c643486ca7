#pragma once

// The verdict on the newest point of each series, against what the series' past predicts.

#include <vector>

#include "judge/changes.hpp"
#include "judge/check_context.hpp"
#include "judge/prediction.hpp"

namespace hiwater {

struct SeriesTest {
  const MetricSeries* series;
  LogScale scale;
  PredictionError miss;
  double shift_by_the_median;  ///< Of the suite, in place of the neighbours'.
  bool suite_wide;
  double measured_shift;  ///< Before the suite's own was taken out.
};

struct MachineTests {
  std::vector<SeriesTest> tests;
  std::vector<Change> changes;
};

/// Of the series that have enough history.
MachineTests tests_on(const MachineHistory& machine, double threshold);

/// The points before the newest that can be a base, oldest first.
std::vector<SeriesPoint> base_points_of(const MetricSeries& series);

/// If it is worse only because the base of a pull request is, that goes to `worse_in_base`.
Verdict verdict_on(const MachineHistory& machine, const SeriesTest& test, double alpha,
                   double critical_value, const CheckContext& context,
                   std::vector<Verdict>& worse_in_base);

}  // namespace hiwater
