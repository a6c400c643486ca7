// Each interval holds the centres against which the evidence, a likelihood ratio averaged over
// alternatives, is below 1 / risk. By Ville's inequality the true one ever gets there with no more
// than that risk.

#include "stats/confidence_sequence.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater::stats {
namespace {

constexpr std::size_t least_pairs = 5;

/// From the signs alone, so for noise of any shape. It takes about 15 pairs to say anything.
std::optional<Centre> by_signs(std::vector<double> differences, double risk) {
  constexpr double prior = 2;  // A beta distribution over the share of pairs on one side.
  const auto log_beta = [](double a, double b) {
    return std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  };
  const auto count = static_cast<double>(differences.size());
  const auto is_refuted = [&](double below) {
    return count * std::log(2.0) + log_beta(prior + below, prior + count - below) -
               log_beta(prior, prior) >=
           -std::log(risk);
  };
  std::size_t outside = 0;
  while (is_refuted(static_cast<double>(outside))) ++outside;
  if (outside == 0) return std::nullopt;
  std::sort(differences.begin(), differences.end());
  return Centre{median(differences),
                {differences[outside - 1], differences[differences.size() - outside]}};
}

/// The sequential t-test, which settles a difference far above the noise in a few pairs.
std::optional<Centre> by_sizes(const std::vector<double>& differences, double risk) {
  constexpr double prior = 25;  // The variance of the difference, in units of the noise's.
  const auto count = static_cast<double>(differences.size());
  const double widening = 1 + count * prior;
  const double bar = std::pow(std::sqrt(widening) / risk, 2 / count);
  if (bar >= widening) return std::nullopt;
  const double t_squared = (count - 1) * (bar - 1) / (1 - bar / widening);
  const double centre = mean(differences);
  const double reach = std::sqrt(t_squared * variance(differences) / count);
  return Centre{centre, {centre - reach, centre + reach}};
}

}  // namespace

std::optional<Centre> running_centre(const std::vector<double>& differences, double risk) {
  if (differences.size() < least_pairs) return std::nullopt;
  const auto signs = by_signs(differences, risk / 2);
  const auto sizes = by_sizes(differences, risk / 2);
  if (!signs || !sizes) return signs ? signs : sizes;
  const auto width = [](const Centre& centre) {
    return centre.interval.high - centre.interval.low;
  };
  return width(*signs) <= width(*sizes) ? signs : sizes;
}

}  // namespace hiwater::stats
