#include "formats/logs/device_log.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hiwater {
namespace {

constexpr std::size_t most_devices = 1024;
constexpr double longest_gap_seconds = 3600;  // Beyond it, the log was stopped and started again.

Reading<double> figure_of_log(std::optional<double> figure, const char* what) {
  if (figure) return *figure;
  return Unavailable{.detail = std::string("the log has no ") + what};
}

}  // namespace

void DeviceLog::Tally::add(const DeviceRow& row) {
  peak_bytes = std::max(peak_bytes, row.used_bytes);
  peak_percent = std::max(peak_percent, row.busy_percent);
  if (row.busy_percent) {
    percent_sum += *row.busy_percent;
    ++percent_count;
  }
  const double step = row.unix_time && last_time ? *row.unix_time - *last_time : -1;
  if (row.watts && step >= 0 && step < longest_gap_seconds)
    joules = joules.value_or(0) + *row.watts * step;
  last_time = row.unix_time;
}

std::vector<Metric> DeviceLog::Tally::metrics() const {
  std::optional<double> mean = peak_percent;
  if (mean) *mean = percent_sum / percent_count;
  std::vector<Metric> all{
      new_metric(metric::gpu_peak, figure_of_log(peak_bytes, "used memory")),
      new_metric(metric::gpu_util, figure_of_log(mean, "utilisation")),
      new_metric(metric::gpu_util_peak, figure_of_log(peak_percent, "utilisation"))};
  if (joules) all.push_back(new_metric(metric::gpu_energy, *joules));
  for (Metric& metric : all) metric.scope = metric.figure.is_known() ? scope::device : "";
  return all;
}

void DeviceLog::add(DeviceRow row) {
  if (std::any_of(round_.begin(), round_.end(),
                  [&](auto& earlier) { return earlier.device == row.device; }))
    end_round();
  if (round_.size() >= most_devices || devices_.size() > most_devices)
    throw Error("the log has more than 1024 devices");
  if (!started_) started_ = row.unix_time;
  round_.push_back(std::move(row));
}

void DeviceLog::end_round() {
  std::optional<double> used;
  for (const DeviceRow& row : round_) {
    auto tally = std::find_if(devices_.begin(), devices_.end(),
                              [&](auto& known) { return known.device == row.device; });
    if (tally == devices_.end()) tally = devices_.insert(tally, {row.device, row.name});
    tally->add(row);
    total_.add({.used_bytes = row.used_bytes, .busy_percent = row.busy_percent});
    if (row.used_bytes) used = used.value_or(0) + *row.used_bytes;
  }
  total_.peak_bytes = std::max(total_.peak_bytes, used);
  previous_round_size_ = round_.size();
  ++rounds_;
  round_.clear();
}

Record DeviceLog::finish(const std::string& name) && {
  if (round_.size() >= previous_round_size_) end_round();
  Record record{.started_unix_time = started_};
  Result& result = record.results.emplace_back(Result{name});
  bool any_never_told = false;
  for (const Tally& device : devices_) {
    const int index =
        to_number<int>(device.device).value_or(static_cast<int>(result.devices.size()));
    result.devices.push_back(
        {{vendor_, index, device.device.starts_with("GPU-") ? device.device : "", device.name},
         device.metrics()});
    if (device.joules) total_.joules = total_.joules.value_or(0) + *device.joules;
    any_never_told = any_never_told || !device.peak_bytes;
  }
  result.metrics = total_.metrics();
  Metric& peak = result.metrics.front();
  peak.statistics["count"] = rounds_;
  if (peak.figure.is_known()) peak.method = "the highest sum of used memory over the devices";
  if (peak.figure.is_known() && any_never_told)
    peak.figure.mark_lower_bound("a device has no used memory in the log");
  return record;
}

}  // namespace hiwater
