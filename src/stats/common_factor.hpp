#pragma once

// On a shared runner, a suite's series slow down together. These functions estimate that common
// factor, so that it can be subtracted.

#include <cmath>
#include <limits>
#include <vector>

namespace hiwater::stats {

/// One series, with an element for each run of its suite. A run without a value is `absent`.
using Row = std::vector<double>;
constexpr double absent = std::numeric_limits<double>::quiet_NaN();

inline bool is_present(double value) { return !std::isnan(value); }
std::vector<double> present_values(const Row& row);

/// Each run's median over the median-centred rows. Absent where fewer than 3 rows have a value.
Row common_factor(const std::vector<Row>& rows);

/// The residual of `row` after a robust regression on `predictor`, absent wherever `predictor` is.
/// Returns `row` unchanged if the two are not significantly correlated.
Row regress_out(const Row& row, const Row& predictor);

/// Predicts each row as the median of its neighbours, the up to 15 other rows that correlate with
/// it best. The prediction is empty if fewer than 3 rows correlate.
std::vector<Row> predictions_by_neighbours(const std::vector<Row>& rows);

}  // namespace hiwater::stats
