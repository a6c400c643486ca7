#pragma once

// Timeouts for GPU driver calls. A stuck driver never returns, so each call runs on a thread that
// can be abandoned.

#include <memory>
#include <optional>

#include "base/system/ticker.hpp"
#include "probe/gpu/vendors.hpp"

namespace hiwater {

Unavailable driver_timed_out();

double driver_timeout_seconds();

/// Returns nothing on a timeout. `call` must own what it uses, as its thread may outlive the
/// caller.
template <class Call>
auto call_with_timeout(Call call) -> std::optional<decltype(call())> {
  const auto answer = std::make_shared<std::optional<decltype(call())>>();
  Ticker once(
      [answer, call = std::move(call)](bool last) {
        if (last) *answer = call();
        return Ticker::forever;
      },
      Ticker::forever);
  if (!once.stop(driver_timeout_seconds())) return std::nullopt;
  if (const auto failure = once.take_failure()) throw Error(*failure);
  return std::move(*answer);
}

/// `survey_gpus`, but a driver that does not answer counts as missing.
GpuSurvey survey_gpus_with_timeout();

}  // namespace hiwater
