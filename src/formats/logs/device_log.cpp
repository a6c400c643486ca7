#include "formats/logs/device_log.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

// A longer gap means that logging was stopped and restarted, so no energy is counted for it.
constexpr double max_sample_gap_seconds = 3600;

Reading<double> figure_of_log(std::optional<double> figure, const char* what) {
  if (figure) return *figure;
  return Unavailable{.detail = std::string("the log has no ") + what};
}

}  // namespace

void DeviceLog::Totals::add_utilization(std::optional<double> percent) {
  if (!percent) return;
  peak_percent = std::max(peak_percent, percent);
  percent_sum += *percent;
  ++percent_count;
}

void DeviceLog::Totals::add(const DeviceRow& row) {
  ++rows;
  has_missing_memory = has_missing_memory || row.is_memory_missing;
  peak_bytes = std::max(peak_bytes, row.used_bytes);
  add_utilization(row.busy_percent);
  const double step_seconds =
      row.unix_time && last_unix_time ? *row.unix_time - *last_unix_time : -1;
  if (row.watts && step_seconds >= 0 && step_seconds < max_sample_gap_seconds)
    joules = joules.value_or(0) + *row.watts * step_seconds;
  last_unix_time = row.unix_time;
}

std::vector<Metric> DeviceLog::Totals::metrics() const {
  std::optional<double> mean = peak_percent;
  if (mean) *mean = percent_sum / percent_count;
  std::vector<Metric> all{
      new_metric(metric::gpu_peak, figure_of_log(peak_bytes, "used memory")),
      new_metric(metric::gpu_util, figure_of_log(mean, "utilisation")),
      new_metric(metric::gpu_util_peak, figure_of_log(peak_percent, "utilisation"))};
  if (joules) all.push_back(new_metric(metric::gpu_energy, *joules));
  if (has_missing_memory && peak_bytes)
    all.front().figure.mark_lower_bound("a device's used memory is missing from part of the log");
  for (Metric& metric : all) metric.scope = metric.figure.is_known() ? scope::device : "";
  return all;
}

std::size_t DeviceLog::device_index_of(const DeviceRow& row) {
  // Devices nearly always appear in the same order, so start the search after the previous one.
  const std::size_t next = round_.empty() ? 0 : round_.back() + 1;
  for (std::size_t step = 0; step < devices_.size(); ++step) {
    const std::size_t slot = next + step - (next + step < devices_.size() ? 0 : devices_.size());
    if (devices_[slot].device == row.device) return slot;
  }
  if (devices_.size() == max_log_devices) throw Error("the log has more than 1024 devices");
  devices_.push_back({row.device, row.name});
  return devices_.size() - 1;
}

void DeviceLog::add(const DeviceRow& row) {
  const std::size_t slot = device_index_of(row);
  Totals& device = devices_[slot];
  if (device.is_in_round) end_round();
  if (!started_unix_time_) started_unix_time_ = row.unix_time;
  DeviceRow& kept = device.pending_row;
  std::tie(kept.used_bytes, kept.busy_percent, kept.watts, kept.unix_time, kept.is_memory_missing) =
      std::tie(row.used_bytes, row.busy_percent, row.watts, row.unix_time, row.is_memory_missing);
  device.is_in_round = true;
  round_.push_back(slot);
}

void DeviceLog::warn(const std::string& warning) {
  if (warning_.empty()) warning_ = warning;
}

void DeviceLog::end_round() {
  for (Totals& device : devices_) {
    const bool was_in_round = std::exchange(device.is_in_round, false);
    device.has_missing_memory = device.has_missing_memory || (!was_in_round && device.peak_bytes);
  }
  std::optional<double> used;
  for (const std::size_t slot : round_) {
    const DeviceRow& row = devices_[slot].pending_row;
    devices_[slot].add(row);
    total_.add_utilization(row.busy_percent);
    if (row.used_bytes) used = used.value_or(0) + *row.used_bytes;
  }
  total_.peak_bytes = std::max(total_.peak_bytes, used);
  previous_round_size_ = round_.size();
  ++round_count_;
  round_.clear();
}

Record DeviceLog::finish(const std::string& name) && {
  if (round_.size() >= previous_round_size_) end_round();
  Record record{.started_unix_time = started_unix_time_};
  Result& result = record.results.emplace_back(Result{name});
  bool has_device_without_memory = false;
  for (const Totals& device : devices_) {
    if (device.rows == 0) continue;
    const int index =
        to_number<int>(device.device).value_or(static_cast<int>(result.devices.size()));
    result.devices.push_back(
        {{vendor_, index, device.device.starts_with("GPU-") ? device.device : "", device.name},
         device.metrics()});
    if (device.joules) total_.joules = total_.joules.value_or(0) + *device.joules;
    has_device_without_memory = has_device_without_memory || !device.peak_bytes;
    total_.has_missing_memory =
        total_.has_missing_memory || (device.has_missing_memory && device.peak_bytes);
  }
  result.metrics = total_.metrics();
  Metric& peak = result.metrics.front();
  peak.statistics["count"] = round_count_;
  if (peak.figure.is_known()) peak.method = "the highest sum of used memory over the devices";
  if (peak.figure.is_known() && has_device_without_memory)
    peak.figure.mark_lower_bound("a device has no used memory in the log");
  if (!warning_.empty()) result.warnings.emplace_back(warning_);
  return record;
}

}  // namespace hiwater
