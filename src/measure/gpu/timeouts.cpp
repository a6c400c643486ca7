#include "measure/gpu/timeouts.hpp"

#include <algorithm>

#include "base/files/read_file.hpp"
#include "probe/gpu/inventory.hpp"

namespace hiwater {

Unavailable driver_timed_out() {
  return {Unavailable::Cause::device_lost, "the GPU driver did not answer in time"};
}

/// Without persistence mode NVIDIA's driver wakes its GPUs one after another.
double driver_timeout_seconds() {
  static const auto gpus = static_cast<double>(list_folder("/proc/driver/nvidia/gpus").size());
  return std::max(5.0, 2.5 * gpus);
}

GpuSurvey survey_gpus_with_timeout() {
  if (auto survey = call_with_timeout([] { return survey_gpus(); })) return std::move(*survey);
  return {{}, {{"all", driver_timed_out()}}};
}

Inventory devices() {
  auto inventory =
      call_with_timeout([survey = survey_gpus_with_timeout()] { return take_inventory(survey); });
  return inventory ? std::move(*inventory) : take_inventory({{}, {{"all", driver_timed_out()}}});
}

}  // namespace hiwater
