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

class WatchRounds final : public JsonLogReader {
 public:
  void add(const json::Node& frame) override {
    if (!started_) started_ = parse_date(frame.label_at("time"));
    const double time = started_.value_or(0) + frame.at("seconds").number();
    for (const json::Node& device : frame.at("devices").items()) {
      if (!log_) log_.emplace(device.label_at("vendor"));
      const std::string key =
          device.label_at("vendor") + device.label_at("index") + device.label_at("uuid");
      const auto used = device.number_at("memory_used");
      log_->add({key, device.label_at("name"), used, device.number_at("utilization"),
                 device.number_at("power"), time, !used});
      identities_.try_emplace(key, identities_.size(), read_identity(device));
    }
    for (const json::Node& tree : frame.at("trees").items()) {
      Result& result = trees_[tree.integer_at("pid")];
      result.name = tree.label_at("name");
      for (const char* name : {metric::host_peak, metric::gpu_peak}) {
        const auto peak = tree.number_at(name);
        if (!peak) continue;
        std::erase_if(result.metrics, [&](const Metric& earlier) { return earlier.name == name; });
        result.metrics.push_back(new_metric(name, *peak, scope::process));
      }
    }
  }

  std::vector<Record> finish() override {
    Record record = log_ ? std::move(*log_).finish("hiwater watch") : Record();
    for (const auto& [key, known] : identities_) {
      std::vector<DeviceResult>& devices = record.results.front().devices;
      if (known.first < devices.size()) devices[known.first].identity = known.second;
    }
    record.started_unix_time = started_;
    for (auto& [pid, result] : trees_) record.results.push_back(std::move(result));
    return {std::move(record)};
  }

 private:
  std::optional<DeviceLog> log_;
  // By device key: the order in which the device first appeared, and its identity.
  std::map<std::string, std::pair<std::size_t, DeviceIdentity>> identities_;
  std::map<int, Result> trees_;
  std::optional<double> started_;
};

}  // namespace

Format watch_format() {
  return {.title = "its own records",
          .source = "hiwater watch",
          .recognises_json = is_watch_frame,
          .make_log_reader = make_json_log_reader<WatchRounds>};
}

}  // namespace hiwater
