#pragma once

// The answer of a search for the largest value that fits.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "judge/fit_search.hpp"
#include "judge/limit.hpp"
#include "stats/power_law.hpp"

namespace hiwater {

struct FitTrial {
  std::int64_t value = 0;
  std::optional<bool> fits;  ///< Nothing if it failed for another reason, or could not be judged.
  std::string reason;        ///< Unless it fits.
  Result result;
};

struct Growth {
  const MetricTraits* metric;
  stats::PowerLaw law;
};

struct FitAnswer {
  std::string name;  ///< Of what was varied.
  std::vector<Limit> limits;
  FitSearch::Choices choices;
  std::vector<FitTrial> trials;  ///< In the order in which they ran.
  std::optional<std::int64_t> largest;
  std::optional<std::int64_t> smallest_too_large;
  bool is_complete = false;

  /// Of the peaks and the time, over the trials that fit.
  std::vector<Growth> growth() const;

  /// The host memory to ask of a scheduler for the largest value: a tenth more than its peak, up to
  /// a round figure.
  std::optional<Bytes> bytes_to_ask() const;

  /// The largest choice that leaves a tenth of each limit, and of what else gave out. Nothing if
  /// none does, or the laws of growth cannot tell.
  std::optional<std::int64_t> value_with_room() const;

  Gate gate() const { return !is_complete ? Gate::unknown : largest ? Gate::passed : Gate::failed; }
};

}  // namespace hiwater
