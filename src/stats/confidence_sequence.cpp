// Inverts mixture sequential probability ratio tests. Each interval holds the locations against
// which a likelihood ratio, averaged over alternatives, is below 1 / alpha. By Ville's inequality,
// the ratio against the true location ever reaches 1 / alpha with a probability of at most alpha.

#include "stats/confidence_sequence.hpp"
#include "stats/student.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater::stats {
namespace {

// With fewer pairs, too little is known about the shape of the noise to trust the t-test.
constexpr std::size_t min_pairs = 5;

/// Uses only the signs, so it is distribution-free. Needs about 15 pairs to give an interval.
std::optional<LocationEstimate> sequential_sign_test(std::vector<double> differences,
                                                     double alpha) {
  constexpr double prior = 2;  // Beta(2, 2) for the share of pairs on one side.
  const auto count = static_cast<double>(differences.size());
  const auto is_rejected = [&](double below) {
    return count * std::log(2.0) + log_beta(prior + below, prior + count - below) -
               log_beta(prior, prior) >=
           -std::log(alpha);
  };
  std::size_t outside = 0;
  while (is_rejected(static_cast<double>(outside))) ++outside;
  if (outside == 0) return std::nullopt;
  std::sort(differences.begin(), differences.end());
  return LocationEstimate{median(differences),
                          {differences[outside - 1], differences[differences.size() - outside]}};
}

/// Detects a difference far above the noise within a few pairs.
std::optional<LocationEstimate> sequential_t_test(const std::vector<double>& differences,
                                                  double alpha) {
  // The prior variance of the effect, in units of the noise variance. It targets effects of about 5
  // sigmas, and leaves small effects to the sign test.
  constexpr double prior = 25;
  const auto count = static_cast<double>(differences.size());
  const double variance_inflation = 1 + count * prior;
  const double critical_value = std::pow(std::sqrt(variance_inflation) / alpha, 2 / count);
  if (critical_value >= variance_inflation) return std::nullopt;
  const double t_squared =
      (count - 1) * (critical_value - 1) / (1 - critical_value / variance_inflation);
  const double centre = mean(differences);
  const double half_width = std::sqrt(t_squared * variance(differences) / count);
  return LocationEstimate{centre, {centre - half_width, centre + half_width}};
}

}  // namespace

std::optional<LocationEstimate> confidence_sequence(const std::vector<double>& differences,
                                                    double alpha) {
  if (differences.size() < min_pairs) return std::nullopt;
  // Bonferroni correction: either interval may be chosen, so each test gets half of alpha.
  const auto by_sign_test = sequential_sign_test(differences, alpha / 2);
  const auto by_t_test = sequential_t_test(differences, alpha / 2);
  if (!by_sign_test || !by_t_test) return by_sign_test ? by_sign_test : by_t_test;
  const auto width = [](const LocationEstimate& centre) {
    return centre.interval.high - centre.interval.low;
  };
  return width(*by_sign_test) <= width(*by_t_test) ? by_sign_test : by_t_test;
}

}  // namespace hiwater::stats
