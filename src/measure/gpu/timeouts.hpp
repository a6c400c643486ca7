#pragma once

// A stuck driver never answers, so whatever waits for one asks from a thread that can be left
// behind.

#include <memory>
#include <optional>

#include "base/system/ticker.hpp"
#include "probe/gpu/vendors.hpp"

namespace hiwater {

Unavailable no_answer();

double driver_patience_seconds();

/// Nothing if the driver takes too long. `ask` must own what it uses.
template <class Ask>
auto ask_patiently(Ask ask) -> std::optional<decltype(ask())> {
  const auto answer = std::make_shared<std::optional<decltype(ask())>>();
  Ticker once(
      [answer, ask = std::move(ask)](bool last) {
        if (last) *answer = ask();
        return Ticker::forever;
      },
      Ticker::forever);
  if (!once.stop(driver_patience_seconds())) return std::nullopt;
  if (const auto failure = once.take_failure()) throw Error(*failure);
  return std::move(*answer);
}

/// `survey_gpus`, but a driver that does not answer counts as missing.
GpuSurvey survey_gpus_patiently();

}  // namespace hiwater
