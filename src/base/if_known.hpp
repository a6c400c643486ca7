#pragma once

#include <optional>
#include <utility>

#include "hiwater/reading.hpp"

namespace hiwater {

/// Converts a `Reading` to an optional, for callers that have nowhere to report the reason.
template <class T>
std::optional<T> if_known(Reading<T> reading) {
  if (!reading) return std::nullopt;
  return std::move(reading).value();
}

}  // namespace hiwater
