#include "stats/growth.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace hiwater::stats {
namespace {

using Samples = std::span<const TimedValue>;

bool is_lower(const TimedValue& a, const TimedValue& b) { return a.value < b.value; }

/// Up to where it falls for good below its recent floor, in the time for clearing up. On a large
/// base that fall may be a small share of the whole, and still hide all of the growth.
Samples before_the_last_fall(Samples all, double least_fall) {
  const double end = all.back().seconds;
  const auto first_at = [&](double seconds) {
    return std::ranges::lower_bound(all, seconds, {}, &TimedValue::seconds);
  };
  for (auto last = first_at(end - seconds_of_clearing_up(end)); last + 1 < all.end(); ++last) {
    const auto floor = std::min_element(first_at(last->seconds - end / 8), last + 1, is_lower);
    if (std::max_element(last + 1, all.end(), is_lower)->value < floor->value &&
        last->value - all.back().value > least_fall)
      return {all.begin(), last + 1};
  }
  return all;
}

/// From its first byte until the program clears up. Empty if it was let go earlier than that.
Samples lifetime_in(Samples all, double least_fall) {
  const double end = all.back().seconds;
  all = before_the_last_fall(all, least_fall);
  const double top = std::max_element(all.begin(), all.end(), is_lower)->value;
  while (all.back().value < 0.8 * top) all = all.first(all.size() - 1);
  if (end - all.back().seconds > seconds_of_clearing_up(end)) return {};
  while (!all.empty() && all.front().value <= 0) all = all.subspan(1);
  return all;
}

}  // namespace

bool keeps_rising(const std::vector<double>& floors, double least_rise) {
  // The first quarter is left out, as it may hold a filling that is over.
  const std::size_t count = floors.size();
  const std::size_t first = count / 4;
  const double rise = floors.back() - floors[first];
  const double usual_step = rise / static_cast<double>(count - 1 - first);
  if (rise < least_rise || floors.back() - floors[count - 2] < usual_step / 4) return false;
  for (std::size_t at = first + 2; at < count; ++at) {
    if (floors[at] - floors[at - 2] < usual_step / 4) return false;
  }
  return true;
}

std::optional<Growth> lasting_growth(const std::vector<TimedValue>& samples, double least_rise) {
  const Samples life = samples.empty() ? Samples() : lifetime_in(samples, least_rise);
  if (life.size() < least_samples_of_growth) return std::nullopt;
  const double duration = life.back().seconds - life.front().seconds;
  if (duration < least_seconds_of_growth) return std::nullopt;
  const std::size_t count = std::min<std::size_t>(life.size() / 2, 8);
  std::vector<TimedValue> floors;
  for (std::size_t at = 0; at < count; ++at) {
    const auto start_of = [&](std::size_t stretch) {
      const double seconds = life.front().seconds + duration * double(stretch) / double(count);
      return std::partition_point(life.begin(), life.end() - 1,
                                  [&](auto& sample) { return sample.seconds < seconds; });
    };
    // A stretch with no sample has the next one's.
    floors.push_back(*std::min_element(start_of(at), start_of(at + 1), is_lower));
  }

  std::vector<double> values(count);
  std::ranges::transform(floors, values.begin(), &TimedValue::value);
  if (!keeps_rising(values, least_rise)) return std::nullopt;

  const TimedValue last = floors.back();
  const TimedValue middle = floors[count / 2 - 1];
  const double per_second = (last.value - middle.value) / (last.seconds - middle.seconds);
  const double total = per_second * duration;
  return Growth{per_second, std::min(total, life.back().value), life.front().seconds,
                life.back().seconds};
}

std::optional<Trend> trend_of_floors(const std::vector<TimedValue>& floors) {
  if (floors.size() < least_samples_of_growth) return std::nullopt;
  const Samples later = Samples(floors).subspan(floors.size() / 2 - 1);
  const double seconds = later.back().seconds - later.front().seconds;
  const double slope = (later.back().value - later.front().value) / seconds;
  double squares = 0;
  for (std::size_t at = 1; at < later.size(); ++at) {
    const double expected = slope * (later[at].seconds - later[at - 1].seconds);
    squares += std::pow(later[at].value - later[at - 1].value - expected, 2);
  }
  const auto steps = static_cast<double>(later.size() - 1);
  return Trend{{slope, std::sqrt(squares * steps / (steps - 1)) / seconds, steps - 1}, seconds};
}

}  // namespace hiwater::stats
