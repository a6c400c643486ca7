#pragma once

#include <optional>
#include <utility>

#include "hiwater/reading.hpp"

namespace hiwater {

/// For a caller that can do without the value, and has no one to tell the reason to.
template <class T>
std::optional<T> if_known(Reading<T> reading) {
  if (!reading) return std::nullopt;
  return std::move(reading).value();
}

}  // namespace hiwater
