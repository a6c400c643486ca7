#include "measure/gpu/activity.hpp"

#include <algorithm>

namespace hiwater {
namespace {

enum class Reduction { mean, highest, sum };

Metric across_devices(const char* name, const char* method,
                      const std::vector<const GpuActivity*>& devices,
                      Reading<double> (GpuActivity::*figure)() const, Reduction reduction) {
  double total = 0;
  std::size_t count = 0;
  std::optional<Unavailable> why;
  for (const GpuActivity* device : devices) {
    const Reading<double> reading = (device->*figure)();
    if (!reading) {
      why = reading.why();

      continue;
    }
    total = reduction == Reduction::highest ? std::max(total, reading.value())
                                            : total + reading.value();
    ++count;
  }
  if (count == 0) return new_metric(name, why.value_or(Unavailable{}));
  // A device with no reading counts as 0, so that the mean is a lower bound like the others.
  Figure all = reduction == Reduction::mean ? total / static_cast<double>(devices.size()) : total;
  if (why) all.mark_lower_bound("one device is left out: " + why->detail);
  return new_metric(name, all, scope::device, method);
}

}  // namespace

void GpuActivity::add(double elapsed_seconds, const GpuPoll& poll) {
  // Drivers report utilisation over a window that ends at the call, so a reading covers the
  // interval before it.
  if (poll.utilization_percent) {
    const double percent = poll.utilization_percent.value();
    percent_seconds_ += percent * elapsed_seconds;
    covered_seconds_ += elapsed_seconds;
    peak_percent_ = std::max(peak_percent_.value_or(percent), percent);
  }
  previous_.utilization_percent = poll.utilization_percent;

  if (poll.energy_joules && previous_.energy_joules) {
    // The counter starts again when the driver is reloaded.
    const double step = poll.energy_joules.value() - previous_.energy_joules.value();
    joules_ = joules_.value_or(0) + std::max(step, 0.0);
  } else if (poll.power_watts && !previous_.energy_joules) {
    joules_ = joules_.value_or(0) + poll.power_watts.value() * elapsed_seconds;
  }
  if (poll.energy_joules) previous_.energy_joules = poll.energy_joules;
  previous_.power_watts = poll.power_watts;
}

Reading<double> GpuActivity::mean_percent() const {
  if (covered_seconds_ <= 0) return peak_percent();
  return std::min(percent_seconds_ / covered_seconds_, *peak_percent_);
}

Reading<double> GpuActivity::peak_percent() const {
  if (peak_percent_) return *peak_percent_;
  return previous_.utilization_percent ? Unavailable{} : previous_.utilization_percent.why();
}

Reading<double> GpuActivity::joules() const {
  if (joules_) return *joules_;
  return previous_.power_watts ? Unavailable{} : previous_.power_watts.why();
}

std::vector<Metric> activity_metrics(const std::vector<const GpuActivity*>& devices) {
  const bool has_counters = std::all_of(devices.begin(), devices.end(), [](const auto* device) {
    return device->has_energy_counter();
  });
  return {across_devices(metric::gpu_util, "the mean over time and devices", devices,
                         &GpuActivity::mean_percent, Reduction::mean),
          across_devices(metric::gpu_util_peak, "the highest reading of any device", devices,
                         &GpuActivity::peak_percent, Reduction::highest),
          across_devices(metric::gpu_energy,
                         has_counters ? "the driver's energy counter" : "power times time, polled",
                         devices, &GpuActivity::joules, Reduction::sum)};
}

}  // namespace hiwater
