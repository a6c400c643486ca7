#include "stats/common_factor.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "stats/summary.hpp"

namespace hiwater::stats {
namespace {

// Enough that a few changed neighbours cannot move the median, and few enough to all be similar.
constexpr std::size_t max_neighbours = 15;
// The smallest count at which a single neighbour cannot move the median.
constexpr std::size_t min_neighbours = 3;
// These two keep the search for neighbours linear in the size of the suite and of its history.
constexpr std::size_t max_candidates = 256;
constexpr std::size_t max_compared_differences = 512;

/// Requires Fisher's z to exceed 4 standard errors, which the best of thousands of unrelated series
/// seldom does. A correlation under 0.3 would remove less than a tenth of the variance.
bool is_significant(double correlation, double count) {
  return count > 3 &&
         std::atanh(std::min(correlation, 0.999999)) > std::max(0.3, 4 / std::sqrt(count - 3));
}

/// First differences, with the largest 15% clipped. A step is a single large difference, so after
/// clipping a shared step cannot make two series look correlated.
Row winsorised_differences(const Row& row, std::size_t stride = 1) {
  Row differences;
  for (std::size_t at = 1; at < row.size(); at += stride)
    differences.push_back(row[at] - row[at - 1]);
  std::vector<double> magnitudes = present_values(differences);
  if (magnitudes.empty()) return differences;
  for (double& size : magnitudes) size = std::abs(size);
  const double limit = quantile(std::move(magnitudes), 0.85);
  for (double& difference : differences) difference = std::clamp(difference, -limit, limit);
  return differences;
}

struct Correlation {
  double count = 0;
  double correlation = 0;
  double scale = 0;  ///< The RMS of `a` over the RMS of `b`.
};

Correlation correlation_of(const Row& a, const Row& b) {
  double count = 0;
  double aa = 0;
  double ab = 0;
  double bb = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    const double product = a[at] * b[at];
    if (!is_present(product)) continue;
    ++count;
    aa += a[at] * a[at];
    ab += product;
    bb += b[at] * b[at];
  }
  return aa > 0 && bb > 0 ? Correlation{count, ab / std::sqrt(aa * bb), std::sqrt(aa / bb)}
                          : Correlation{};
}

/// The least-squares slope of the first differences, without the 5% that fit `initial_slope` worst.
double trimmed_slope(const Row& row, const Row& predictor, double initial_slope) {
  std::vector<std::array<double, 2>> differences;
  std::vector<double> residuals;
  for (std::size_t at = 1; at < row.size(); ++at) {
    const std::array difference{row[at] - row[at - 1], predictor[at] - predictor[at - 1]};
    if (!is_present(difference[0] + difference[1])) continue;
    differences.push_back(difference);
    residuals.push_back(std::abs(difference[0] - initial_slope * difference[1]));
  }
  const double limit = quantile(residuals, 0.95);
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < differences.size(); ++i) {
    if (residuals[i] > limit) continue;
    products += differences[i][0] * differences[i][1];
    squares += differences[i][1] * differences[i][1];
  }
  return squares > 0 ? products / squares : initial_slope;
}

Row median_across(const std::vector<Row>& rows, std::size_t min_rows) {
  Row medians(rows.front().size(), absent);
  std::vector<double> column;
  for (std::size_t at = 0; at < medians.size(); ++at) {
    column.clear();
    for (const Row& row : rows) {
      if (is_present(row[at])) column.push_back(row[at]);
    }
    if (column.size() >= min_rows) medians[at] = median(column);
  }
  return medians;
}

/// Scales `row`, and shifts it to the mean of `target` over the runs that both have.
Row fitted_to(const Row& target, Row row, double scale) {
  double offset_sum = 0;
  double count = 0;
  for (std::size_t at = 0; at < row.size(); ++at) {
    row[at] *= scale;
    if (!is_present(target[at] - row[at])) continue;
    offset_sum += target[at] - row[at];
    ++count;
  }
  for (double& value : row) value += offset_sum / count;
  return row;
}

}  // namespace

std::vector<double> present_values(const Row& row) {
  std::vector<double> values;
  values.reserve(row.size());
  std::copy_if(row.begin(), row.end(), std::back_inserter(values), is_present);
  return values;
}

Row common_factor(const std::vector<Row>& rows) {
  std::vector<Row> centred = rows;
  for (Row& row : centred) {
    const double centre = median(present_values(row));
    for (double& value : row) value -= centre;
  }
  return median_across(centred, min_neighbours);
}

Row regress_out(const Row& row, const Row& predictor) {
  if (predictor.empty()) return row;
  const Correlation fit =
      correlation_of(winsorised_differences(row), winsorised_differences(predictor));
  if (!is_significant(fit.correlation, fit.count)) return row;
  const double slope = trimmed_slope(row, predictor, fit.correlation * fit.scale);
  const double centre = median(present_values(predictor));
  Row residual = row;
  for (std::size_t at = 0; at < residual.size(); ++at)
    residual[at] -= slope * (predictor[at] - centre);
  return residual;
}

std::vector<Row> predictions_by_neighbours(const std::vector<Row>& rows) {
  std::vector<Row> differences;
  differences.reserve(rows.size());
  for (const Row& row : rows) {
    // `check` tests the last point. Series that step there together must not become neighbours by
    // it, or each would explain the others' regression.
    differences.push_back(winsorised_differences({row.begin(), row.end() - 1},
                                                 row.size() / max_compared_differences + 1));
  }
  const std::size_t stride = rows.size() / max_candidates + 1;
  std::vector<Row> predictions(rows.size());
  for (std::size_t row_index = 0; row_index < rows.size(); ++row_index) {
    // A row has no prediction where its neighbours have gaps, so they must cover most of it.
    const double min_count = 0.8 * double(present_values(differences[row_index]).size());
    std::vector<std::tuple<double, double, std::size_t>> related;
    for (std::size_t other = row_index % stride; other < rows.size(); other += stride) {
      const Correlation fit = other == row_index
                                  ? Correlation{}
                                  : correlation_of(differences[row_index], differences[other]);
      if (fit.count >= min_count && is_significant(fit.correlation, fit.count))
        related.emplace_back(fit.correlation, fit.scale, other);
    }
    if (related.size() < min_neighbours) continue;
    std::sort(related.begin(), related.end(), std::greater());
    related.resize(std::min(related.size(), max_neighbours));
    std::vector<Row> fitted_neighbours;
    fitted_neighbours.reserve(related.size());
    for (const auto& [correlation, scale, other] : related)
      fitted_neighbours.push_back(fitted_to(rows[row_index], rows[other], scale));
    predictions[row_index] = median_across(fitted_neighbours, 1);
  }
  return predictions;
}

}  // namespace hiwater::stats
