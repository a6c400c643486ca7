#include "ops/devices/verify.hpp"

#include "measure/gpu/timeouts.hpp"
#include "ops/devices/verify_sources.hpp"
#include "ops/devices/verify_tracers.hpp"

namespace hiwater {

Verification verify_devices() {
  Verification verification = verify_sources(survey_gpus_with_timeout());
  check_tracers_and_timers(verification);
  return verification;
}

Gate gate_of(const Verification& verification) {
  bool any_agreed = false;
  bool any_failed = false;
  for (const DeviceVerification& device : verification.devices) {
    any_failed = any_failed || !device.error.empty();
    for (const SourceCheck& check : device.checks) {
      if (check.seen && !check.agrees) return Gate::failed;
      any_agreed = any_agreed || check.agrees;
    }
  }
  return any_agreed && !any_failed ? Gate::passed : Gate::unknown;
}

}  // namespace hiwater
