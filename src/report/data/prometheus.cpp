#include "report/data/prometheus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/escape.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

std::string labels_of(std::initializer_list<std::pair<const char*, std::string>> labels) {
  std::vector<std::string> pairs;
  for (const auto& [name, text] : labels) {
    std::string value;
    for (const char c : printable(text)) value.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    pairs.push_back(fmt::format("{}=\"{}\"", name, value));
  }
  return "{" + join(pairs, ",") + "}";
}

/// Groups samples by metric family, since the format requires each family to be contiguous under
/// one HELP and TYPE header. Unknown values and duplicate label sets are skipped.
class Families {
 public:
  void add(const std::string& name, std::string_view help, const std::string& labels,
           std::optional<double> value) {
    if (!value) return;
    std::string& text = by_name_[name];
    if (text.empty())
      text = fmt::format("# HELP hiwater_{0} {1}\n# TYPE hiwater_{0} gauge\n", name, help);
    const std::string sample = fmt::format("hiwater_{}{} ", name, labels);
    if (text.find("\n" + sample) == std::string::npos)
      text += fmt::format("{}{}\n", sample, *value);
  }

  template <class Number>
  void add(const std::string& name, std::string_view help, const std::string& labels,
           const Reading<Number>& reading, double factor = 1) {
    if (reading)
      add(name, help, labels, std::optional(static_cast<double>(reading.value()) * factor));
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, family] : by_name_) all += family;
    return all;
  }

 private:
  std::map<std::string, std::string> by_name_;
};

}  // namespace

std::optional<double> PrometheusText::recent_peak(const std::string& key, const Gauge& gauge,
                                                  const WatchFrame& frame) {
  std::optional<double> frame_peak =
      gauge.now ? std::optional(static_cast<double>(gauge.now.value())) : std::nullopt;
  if (frame.ends_interval && !gauge.history.empty())
    frame_peak = std::max(frame_peak, gauge.history.back());
  if (gauge.peak_is_new && gauge.peak) frame_peak = static_cast<double>(*gauge.peak);
  std::deque<PeakCandidate>& candidates = candidates_[key];
  while (frame_peak && !candidates.empty() && candidates.back().bytes <= *frame_peak)
    candidates.pop_back();
  if (frame_peak) candidates.push_back({frame.seconds, *frame_peak});
  while (!candidates.empty() && candidates.front().seconds < frame.seconds - window_seconds_)
    candidates.pop_front();
  return candidates.empty() ? std::nullopt : std::optional(candidates.front().bytes);
}

std::string PrometheusText::update_and_render(const WatchFrame& frame) {
  Families out;
  const auto add_memory = [&](const std::string& name, const char* where, const std::string& labels,
                              const Gauge& gauge) {
    out.add(name + "_used_bytes", fmt::format("Memory in use {}.", where), labels, gauge.now);
    out.add(name + "_peak_bytes",
            fmt::format("The most memory in use {} within the peak window.", where), labels,
            recent_peak(name + labels, gauge, frame));
  };
  for (const WatchedDevice& watched : frame.devices) {
    const Device& device = watched.device;
    const std::string labels = labels_of({{"vendor", device.vendor},
                                          {"index", std::to_string(device.index)},
                                          {"uuid", device.uuid},
                                          {"name", device.name}});
    out.add("gpu_up", "Whether the device still answers.", labels,
            std::optional(watched.gone ? 0.0 : 1.0));
    add_memory("gpu_memory", "on the device", labels, watched.memory);
    if (watched.gone) continue;
    out.add("gpu_memory_size_bytes", "The device's memory.", labels, device.memory_total);
    out.add("gpu_utilization_ratio", "The share of time that the device was busy.", labels,
            device.utilization, 0.01);
    out.add("gpu_power_watts", "The device's power draw.", labels, device.power);
    out.add("gpu_temperature_celsius", "The device's temperature.", labels, device.temperature);
  }
  for (const WatchedTree& tree : frame.trees) {
    const std::string labels = labels_of({{"pid", std::to_string(tree.pid)}, {"name", tree.name}});
    out.add("process_up", "Whether the process is still running.", labels,
            std::optional(tree.gone ? 0.0 : 1.0));
    add_memory("process_host_memory", "by the process tree on the host", labels, tree.host);
    add_memory("process_gpu_memory", "by the process tree on GPUs", labels, tree.gpu);
  }
  out.add("peak_window_seconds", "How far back the peaks go.", "", std::optional(window_seconds_));
  out.add("last_update_timestamp_seconds", "When this file was written.", "",
          std::optional(frame.unix_time));
  return out.text();
}

}  // namespace hiwater
