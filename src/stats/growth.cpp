#include "stats/growth.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace hiwater::stats {
namespace {

using Samples = std::span<const TimedValue>;

bool is_lower(const TimedValue& a, const TimedValue& b) { return a.value < b.value; }

/// Cuts off the samples from the point, within the shutdown period, where memory falls below its
/// recent floor for good. In a large program that fall may be a small fraction of the total, and
/// still cancel all of the growth.
Samples without_shutdown(Samples all, double min_fall) {
  const double end = all.back().seconds;
  const auto first_at = [&](double seconds) {
    return std::ranges::lower_bound(all, seconds, {}, &TimedValue::seconds);
  };
  for (auto last = first_at(end - max_shutdown_seconds(end)); last + 1 < all.end(); ++last) {
    const auto floor = std::min_element(first_at(last->seconds - end / 8), last + 1, is_lower);
    if (std::max_element(last + 1, all.end(), is_lower)->value < floor->value &&
        last->value - all.back().value > min_fall)
      return {all.begin(), last + 1};
  }
  return all;
}

/// The samples from the first allocated byte until shutdown. Empty if the memory was freed earlier.
Samples lifetime_in(Samples all, double min_fall) {
  const double end = all.back().seconds;
  all = without_shutdown(all, min_fall);
  const double peak = std::max_element(all.begin(), all.end(), is_lower)->value;
  while (all.back().value < 0.8 * peak) all = all.first(all.size() - 1);
  if (end - all.back().seconds > max_shutdown_seconds(end)) return {};
  while (!all.empty() && all.front().value <= 0) all = all.subspan(1);
  return all;
}

}  // namespace

bool keeps_rising(const std::vector<double>& floors, double min_rise) {
  // Skip the first quarter, which may be a warm-up such as the filling of a cache.
  const std::size_t count = floors.size();
  const std::size_t first = count / 4;
  const double rise = floors.back() - floors[first];
  const double mean_step = rise / static_cast<double>(count - 1 - first);
  if (rise < min_rise || floors.back() - floors[count - 2] < mean_step / 4) return false;
  for (std::size_t at = first + 2; at < count; ++at) {
    if (floors[at] - floors[at - 2] < mean_step / 4) return false;
  }
  return true;
}

std::optional<Growth> lasting_growth(const std::vector<TimedValue>& samples, double min_rise) {
  const Samples lifetime = samples.empty() ? Samples() : lifetime_in(samples, min_rise);
  if (lifetime.size() < min_growth_samples) return std::nullopt;
  const double duration = lifetime.back().seconds - lifetime.front().seconds;
  if (duration < min_growth_seconds) return std::nullopt;
  const std::size_t count = std::min<std::size_t>(lifetime.size() / 2, 8);
  std::vector<TimedValue> floors;
  for (std::size_t at = 0; at < count; ++at) {
    const auto start_of = [&](std::size_t window) {
      const double seconds = lifetime.front().seconds + duration * double(window) / double(count);
      return std::partition_point(lifetime.begin(), lifetime.end() - 1,
                                  [&](auto& sample) { return sample.seconds < seconds; });
    };
    // A window without samples uses the next window's first sample.
    floors.push_back(*std::min_element(start_of(at), start_of(at + 1), is_lower));
  }

  std::vector<double> values(count);
  std::ranges::transform(floors, values.begin(), &TimedValue::value);
  if (!keeps_rising(values, min_rise)) return std::nullopt;

  const TimedValue last = floors.back();
  const TimedValue middle = floors[count / 2 - 1];
  const double per_second = (last.value - middle.value) / (last.seconds - middle.seconds);
  const double total = per_second * duration;
  return Growth{per_second, std::min(total, lifetime.back().value), lifetime.front().seconds,
                lifetime.back().seconds};
}

std::optional<Trend> trend_of_floors(const std::vector<TimedValue>& floors) {
  if (floors.size() < min_growth_samples) return std::nullopt;
  const Samples second_half = Samples(floors).subspan(floors.size() / 2 - 1);
  const double seconds = second_half.back().seconds - second_half.front().seconds;
  const double slope = (second_half.back().value - second_half.front().value) / seconds;
  double squares = 0;
  for (std::size_t at = 1; at < second_half.size(); ++at) {
    const double expected = slope * (second_half[at].seconds - second_half[at - 1].seconds);
    squares += std::pow(second_half[at].value - second_half[at - 1].value - expected, 2);
  }
  const auto steps = static_cast<double>(second_half.size() - 1);
  return Trend{{slope, std::sqrt(squares * steps / (steps - 1)) / seconds, steps - 1}, seconds};
}

}  // namespace hiwater::stats
