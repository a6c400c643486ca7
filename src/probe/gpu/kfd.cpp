#include "probe/gpu/kfd.hpp"

#include <fmt/format.h>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {

std::vector<KfdNode> find_kfd_nodes(const std::string& sysfs) {
  const std::string folder = sysfs + "/class/kfd/kfd/topology/nodes";
  std::vector<KfdNode> nodes;
  for (const int number : list_numbered(folder)) {
    const auto id = read_file(fmt::format("{}/{}/gpu_id", folder, number));
    const auto properties = read_file(fmt::format("{}/{}/properties", folder, number));
    const auto gpu_id = id ? to_number<std::uint64_t>(trim(id.value())) : std::nullopt;
    if (!gpu_id || *gpu_id == 0 || !properties) continue;  // 0 is a CPU.
    const auto property = [&](std::string_view key) {
      return to_number<std::uint64_t>(value_of(properties.value(), key).value_or("")).value_or(0);
    };
    const std::uint64_t location = property("location_id ");
    const std::uint64_t unique_id = property("unique_id ");
    nodes.push_back({std::to_string(*gpu_id),
                     fmt::format("{:04x}:{:02x}:{:02x}", property("domain "),
                                 location >> 8U & 0xffU, location >> 3U & 0x1fU),
                     fmt::format("renderD{}", property("drm_render_minor ")),
                     unique_id != 0 ? fmt::format("GPU-{:016x}", unique_id) : "",
                     property("cpu_cores_count ") > 0});
  }
  return nodes;
}

std::vector<GpuProcess> kfd_processes(const std::string& sysfs, const std::vector<KfdNode>& nodes) {
  const std::string folder = sysfs + "/class/kfd/kfd/proc";
  std::vector<GpuProcess> processes;
  for (const pid_t pid : list_numbered(folder)) {
    Reading<Bytes> total = 0;
    for (const KfdNode& node : nodes) {
      const std::string path = fmt::format("{}/{}/vram_{}", folder, pid, node.gpu_id);
      const auto text = read_file(path, 4096);
      if (!text && !path_exists(path)) continue;
      const auto bytes = text ? to_number<Bytes>(trim(text.value())) : std::nullopt;
      if (!bytes || *bytes < 0 || *bytes > gib * gib / 16) {
        total = Unavailable{Unavailable::Cause::not_supported, path + ": not a size"};
        break;
      }
      total = total.value() + *bytes;
    }
    // A process has a file for every device, used or not.
    if (!total || total.value() > 0) processes.push_back({pid, total});
  }
  return processes;
}

}  // namespace hiwater
