// Reads the JSON lines of `hiwater watch`, into one result for the GPUs and one per process tree:
//   {"time": "…", "seconds": 1, "devices": [{"memory_used": 1200, …}], "trees": [{"pid": 7, …}]}

#include <map>

#include "base/text/dates.hpp"
#include "formats/format.hpp"
#include "formats/logs/device_log.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

bool is_watch_frame(const json::Node& root) {
  return root.find("seconds") && root.find("devices") && root.find("trees");
}

/// `watch` samples more often than it writes a frame, so a device's `memory_peak` may be above all
/// its logged levels. What the other devices held at that moment is not in the log.
void add_peak_between_frames(Result& gpus, DeviceResult& device, double peak_bytes) {
  Figure& of_device = device.metrics.front().figure;  // `DeviceLog` puts `gpu_peak` first.
  Figure& total = gpus.metrics.front().figure;
  if (!of_device.is_known() || !total.is_known() || peak_bytes <= of_device.face_value()) return;
  of_device = of_device.with_value(peak_bytes);
  total = total.with_value(std::max(total.face_value(), peak_bytes));
  if (gpus.devices.size() > 1)
    total.mark_lower_bound("a device's peak came between two lines of the log");
}

class WatchLogReader final : public JsonLogReader {
 public:
  void add(const json::Node& frame) override {
    if (!started_) started_ = parse_date(frame.label_at("time"));
    const double time = started_.value_or(0) + frame.at("seconds").number();
    for (const json::Node& device : frame.at("devices").items()) {
      if (!log_) log_.emplace(device.label_at("vendor"));
      const std::string key =
          device.label_at("vendor") + device.label_at("index") + device.label_at("uuid");
      const auto used = device.number_at("memory_used");
      log_->add({.device = key,
                 .name = device.label_at("name"),
                 .used_bytes = used,
                 .busy_percent = device.number_at("utilization"),
                 .watts = device.number_at("power"),
                 .unix_time = time,
                 .is_memory_missing = !used});
      KnownDevice& known =
          devices_.try_emplace(key, KnownDevice{devices_.size(), read_identity(device)})
              .first->second;
      known.peak_bytes = std::max(known.peak_bytes, device.number_at("memory_peak").value_or(0));
    }
    for (const json::Node& tree : frame.at("trees").items()) {
      Result& result = trees_[tree.integer_at("pid")];
      result.name = tree.label_at("name");
      for (const char* name : {metric::host_peak, metric::gpu_peak}) {
        const auto peak = tree.number_at(name);
        if (!peak) continue;
        // Each frame has the peak so far, so the latest value replaces the earlier one.
        std::erase_if(result.metrics, [&](const Metric& earlier) { return earlier.name == name; });
        result.metrics.push_back(new_metric(name, *peak, scope::process));
      }
    }
  }

  std::vector<Record> finish() override {
    Record record = log_ ? std::move(*log_).finish("hiwater watch") : Record();
    for (const auto& [key, known] : devices_) {
      Result& gpus = record.results.front();
      if (known.position >= gpus.devices.size()) continue;
      gpus.devices[known.position].identity = known.identity;
      add_peak_between_frames(gpus, gpus.devices[known.position], known.peak_bytes);
    }
    record.started_unix_time = started_;
    for (auto& [pid, result] : trees_) record.results.push_back(std::move(result));
    return {std::move(record)};
  }

 private:
  struct KnownDevice {
    std::size_t position;  ///< In the order of first appearance.
    DeviceIdentity identity;
    double peak_bytes = 0;
  };

  std::optional<DeviceLog> log_;
  std::map<std::string, KnownDevice> devices_;  // By device key.
  std::map<int, Result> trees_;
  std::optional<double> started_;
};

}  // namespace

Format watch_format() {
  return {.title = "its own records",
          .source = "hiwater watch",
          .recognises_json = is_watch_frame,
          .make_log_reader = make_json_log_reader<WatchLogReader>};
}

}  // namespace hiwater
