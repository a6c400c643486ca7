#include "report/data/watch_log.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/system/clock.hpp"
#include "report/data/inventory.hpp"

namespace hiwater {

std::string device_csv_rows(const WatchFrame& frame) {
  std::string rows;
  for (const WatchedDevice& watched : frame.devices) {
    if (watched.gone) continue;
    const Reading<Bytes>& used = watched.memory.now;
    const Reading<double>& busy = watched.device.utilization;
    rows += fmt::format("{}, {}, {}, {}\n", format_local(frame.unix_time, "%Y/%m/%d %T", 3),
                        watched.number,
                        used ? fmt::format("{} MiB", (used.value() + mib / 2) / mib) : "[N/A]",
                        busy ? fmt::format("{:.0f} %", busy.value()) : "[N/A]");
  }
  return rows;
}

std::string to_json(const WatchFrame& frame) {
  json::Writer out;
  out.object([&] {
    out.field("time", format_utc(frame.unix_time));
    out.field("seconds", frame.seconds);
    out.key("devices").objects(frame.devices, [&](const WatchedDevice& watched) {
      write_device(out, watched.device);
      out.field("memory_peak", watched.memory.peak);
    });
    out.key("trees").objects(frame.trees, [&](const WatchedTree& tree) {
      out.field("pid", tree.pid);
      out.field("name", tree.name);
      out.field("host_used", tree.host.now);
      out.field("host_peak", tree.host.peak);
      out.field("gpu_used", tree.gpu.now);
      out.field("gpu_peak", tree.gpu.peak);
      if (!tree.floor) return;
      out.key("host_floor").object([&] {
        out.field("bytes_per_hour", std::round(tree.floor->rise));
        out.field("low", std::round(tree.floor->low));
        out.field("high", std::round(tree.floor->high));
      });
    });
  });
  return out.line();
}

}  // namespace hiwater
