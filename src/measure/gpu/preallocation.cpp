#include "measure/gpu/preallocation.hpp"

#include <algorithm>

namespace hiwater {

std::optional<Bytes> single_step_to_peak(const std::vector<TimelinePoint>& timeline) {
  Bytes before = 0;
  Bytes step = 0;
  Bytes peak = 0;
  for (const TimelinePoint& point : timeline) {
    step = std::max(step, point.bytes - before);
    peak = std::max(peak, point.bytes);
    before = point.bytes;
  }
  // The other 15% allows for the context and kernels. No device is so small that 1 GiB is most of
  // it.
  return step > gib && step >= peak / 100 * 85 ? std::optional(step) : std::nullopt;
}

bool is_preallocation(Bytes step, Bytes device_size) { return step >= device_size / 100 * 70; }

}  // namespace hiwater
