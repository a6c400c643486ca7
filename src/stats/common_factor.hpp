#pragma once

// On a shared runner, a suite's series slow down together. These functions estimate that common
// factor, so that it can be subtracted.

#include <cmath>
#include <limits>
#include <vector>

namespace hiwater::stats {

/// A series over the runs of its suite. It is `absent` where it has no point.
using Row = std::vector<double>;
constexpr double absent = std::numeric_limits<double>::quiet_NaN();

inline bool is_present(double value) { return !std::isnan(value); }
std::vector<double> present_in(const Row& row);

/// The median over rows, each taken about its own median. Absent where few rows have a point.
Row common_factor(const std::vector<Row>& rows);

/// `row` less what `predictor` explains of it, or unchanged if they do not correlate.
/// It is absent where a predictor that was used is.
Row regress_out(const Row& row, const Row& predictor);

/// For each row, the median prediction of the 15 others that correlate with it best, or nothing if
/// too few do.
std::vector<Row> predictions_by_neighbours(const std::vector<Row>& rows);

}  // namespace hiwater::stats
