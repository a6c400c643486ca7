#pragma once

// The result of `hiwater fit`, the search for the largest value that stays within the limits.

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
  std::optional<bool> fits;  ///< Empty after an unrelated failure, or if a limit was not checked.
  std::string reason;        ///< Empty if the value fits.
  Result result;
};

struct ScalingLaw {
  const MetricTraits* metric;
  stats::PowerLaw law;
};

struct FitAnswer {
  std::string name;  ///< The parameter that was varied.
  std::vector<Limit> limits;
  FitSearch::Choices choices;    ///< The values that the search may try.
  std::vector<FitTrial> trials;  ///< In the order in which they ran.
  std::optional<std::int64_t> largest;
  std::optional<std::int64_t> smallest_too_large;
  bool is_complete = false;

  /// Power laws for the memory peaks and the time, fitted to the trials within the limits.
  std::vector<ScalingLaw> growth() const;

  /// The host memory to request from a scheduler for the largest value: its peak + 10%, rounded up.
  std::optional<Bytes> bytes_to_ask() const;

  /// The largest choice that is predicted to leave 10% of each limit, and of any other resource
  /// that ran out. Nothing if no choice does, or the power laws cannot tell.
  std::optional<std::int64_t> largest_with_headroom() const;

  Gate gate() const { return !is_complete ? Gate::unknown : largest ? Gate::passed : Gate::failed; }
};

}  // namespace hiwater
