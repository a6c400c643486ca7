#pragma once

// When the machine differs from run to run, all of a suite's series jump together. What its
// neighbours did then says what a series would have done.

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
Row common_course(const std::vector<Row>& rows);

/// `row` less what `predictor` explains of it, or unchanged if that is nothing to speak of.
/// It is absent where a predictor that was used is.
Row without(const Row& row, const Row& predictor);

/// For each row, the median prediction of the 15 others that move most like it, or nothing if too
/// few do.
std::vector<Row> predictions_by_neighbours(const std::vector<Row>& rows);

}  // namespace hiwater::stats
