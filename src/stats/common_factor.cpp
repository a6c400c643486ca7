#include "stats/common_factor.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "stats/summary.hpp"

namespace hiwater::stats {
namespace {

// Enough for a median that a few changed neighbours cannot move, and few enough to all be alike.
constexpr std::size_t most_neighbours = 15;
// The fewest whose median one of them cannot move.
constexpr std::size_t least_neighbours = 3;
// These two keep the search for neighbours linear in the size of the suite and of its history.
constexpr std::size_t most_candidates = 256;
constexpr std::size_t most_compared_differences = 512;

/// By Fisher's z, at 4 standard errors, which the best of thousands of unrelated series seldom
/// reaches. A correlation under 0.3 would remove less than a tenth of the variance.
bool is_significant(double correlation, double count) {
  return count > 3 &&
         std::atanh(std::min(correlation, 0.999999)) > std::max(0.3, 4 / std::sqrt(count - 3));
}

/// First differences, with the largest 15% clipped. A step is one of them, so it cannot then
/// make two series look alike.
Row winsorised_differences(const Row& row, std::size_t stride = 1) {
  Row differences;
  for (std::size_t at = 1; at < row.size(); at += stride)
    differences.push_back(row[at] - row[at - 1]);
  std::vector<double> sizes = present_in(differences);
  if (sizes.empty()) return differences;
  for (double& size : sizes) size = std::abs(size);
  const double limit = quantile(std::move(sizes), 0.85);
  for (double& move : differences) move = std::clamp(move, -limit, limit);
  return differences;
}

struct Correlation {
  double count = 0;
  double correlation = 0;
  double scale = 0;  ///< Of the first's differences to the second's.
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

/// Least squares on the first differences, without the 5% that `guess` fits worst.
double trimmed_slope(const Row& row, const Row& predictor, double guess) {
  std::vector<std::array<double, 2>> differences;
  std::vector<double> misses;
  for (std::size_t at = 1; at < row.size(); ++at) {
    const std::array move{row[at] - row[at - 1], predictor[at] - predictor[at - 1]};
    if (!is_present(move[0] + move[1])) continue;
    differences.push_back(move);
    misses.push_back(std::abs(move[0] - guess * move[1]));
  }
  const double limit = quantile(misses, 0.95);
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < differences.size(); ++i) {
    if (misses[i] > limit) continue;
    products += differences[i][0] * differences[i][1];
    squares += differences[i][1] * differences[i][1];
  }
  return squares > 0 ? products / squares : guess;
}

Row median_across(const std::vector<Row>& rows, std::size_t least_rows) {
  Row medians(rows.front().size(), absent);
  std::vector<double> column;
  for (std::size_t at = 0; at < medians.size(); ++at) {
    column.clear();
    for (const Row& row : rows) {
      if (is_present(row[at])) column.push_back(row[at]);
    }
    if (column.size() >= least_rows) medians[at] = median(column);
  }
  return medians;
}

/// Scaled, and shifted to match `target` where both have points. They may cover different times.
Row fitted_to(const Row& target, Row row, double scale) {
  double gap = 0;
  double count = 0;
  for (std::size_t at = 0; at < row.size(); ++at) {
    row[at] *= scale;
    if (!is_present(target[at] - row[at])) continue;
    gap += target[at] - row[at];
    ++count;
  }
  for (double& value : row) value += gap / count;
  return row;
}

}  // namespace

std::vector<double> present_in(const Row& row) {
  std::vector<double> values;
  values.reserve(row.size());
  std::copy_if(row.begin(), row.end(), std::back_inserter(values), is_present);
  return values;
}

Row common_factor(const std::vector<Row>& rows) {
  std::vector<Row> centred = rows;
  for (Row& row : centred) {
    const double centre = median(present_in(row));
    for (double& value : row) value -= centre;
  }
  return median_across(centred, least_neighbours);
}

Row regress_out(const Row& row, const Row& predictor) {
  if (predictor.empty()) return row;
  const Correlation fit =
      correlation_of(winsorised_differences(row), winsorised_differences(predictor));
  if (!is_significant(fit.correlation, fit.count)) return row;
  const double slope = trimmed_slope(row, predictor, fit.correlation * fit.scale);
  const double centre = median(present_in(predictor));
  Row rest = row;
  for (std::size_t at = 0; at < rest.size(); ++at) rest[at] -= slope * (predictor[at] - centre);
  return rest;
}

std::vector<Row> predictions_by_neighbours(const std::vector<Row>& rows) {
  std::vector<Row> differences;
  differences.reserve(rows.size());
  for (const Row& row : rows)
    differences.push_back(winsorised_differences(row, row.size() / most_compared_differences + 1));
  const std::size_t stride = rows.size() / most_candidates + 1;
  std::vector<Row> predictions(rows.size());
  for (std::size_t own = 0; own < rows.size(); ++own) {
    const auto own_differences = static_cast<double>(present_in(differences[own]).size());
    std::vector<std::tuple<double, double, std::size_t>> related;
    for (std::size_t other = own % stride; other < rows.size(); other += stride) {
      const Correlation fit =
          other == own ? Correlation{} : correlation_of(differences[own], differences[other]);
      if (fit.count >= 0.8 * own_differences && is_significant(fit.correlation, fit.count))
        related.emplace_back(fit.correlation, fit.scale, other);
    }
    if (related.size() < least_neighbours) continue;
    std::sort(related.begin(), related.end(), std::greater());
    related.resize(std::min(related.size(), most_neighbours));
    std::vector<Row> guesses;
    guesses.reserve(related.size());
    for (const auto& [correlation, scale, other] : related)
      guesses.push_back(fitted_to(rows[own], rows[other], scale));
    predictions[own] = median_across(guesses, 1);
  }
  return predictions;
}

}  // namespace hiwater::stats
