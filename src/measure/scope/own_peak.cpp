#include "measure/scope/own_peak.hpp"

#include <algorithm>

namespace hiwater {

void OwnPeak::restart() {
  stop_polling();
  kernel_peak_at_start_ = latest_.high_water;
  polled_ = polled_upper_bound_ = peak_ = latest_.resident.total();
  if (kernel_peak_at_start_ - peak_ <= mib)
    return;  // Any spike that matters will raise VmHWM, so there is no need to poll.
  if (!poller_) {
    poller_.emplace([this](const RssPoller::Poll& poll) {
      polled_ = std::max<Bytes>(polled_, poll.estimated_peak);
      polled_upper_bound_ = std::max<Bytes>(polled_upper_bound_, poll.possible_spike);
    });
  }
  poller_->follow({pid_});
}

void OwnPeak::stop_polling() {
  if (poller_) poller_->follow({});
}

Bytes OwnPeak::update(const ProcessMemory& memory) {
  latest_ = memory;
  if (poller_) poller_->poll_now();
  const bool has_risen = memory.high_water > kernel_peak_at_start_;
  peak_ = std::max({peak_, memory.resident.total(),
                    has_risen ? memory.high_water : std::min(polled_.load(), memory.high_water)});
  return peak_;
}

Bytes OwnPeak::uncertainty() const {
  return std::max<Bytes>(std::min<Bytes>(polled_upper_bound_, latest_.high_water) - peak_, 0);
}

}  // namespace hiwater
