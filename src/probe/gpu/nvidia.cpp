#include <fmt/format.h>

#include <set>

#include "base/files/read_file.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "probe/gpu/nvidia_gpu.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {
namespace {

std::vector<SelectableGpu> cuda_names(const Gpus& gpus) {
  std::vector<SelectableGpu> names;
  for (const auto& gpu : gpus) {
    names.push_back({gpu, {gpu->identity().uuid}});
    for (const auto& slice : gpu->slices()) {
      const std::string& path = static_cast<NvidiaGpu&>(*slice).path_name();
      names.push_back({slice, {slice->identity().uuid, path}, false});
    }
  }
  return names;
}

bool mps_is_running() {
  return path_exists(environment_variable("CUDA_MPS_PIPE_DIRECTORY").value_or("/tmp/nvidia-mps") +
                     "/control");
}

/// A warning if the indices in CUDA_VISIBLE_DEVICES may not match NVML's, which follow PCI order.
/// CUDA uses PCI order for identical GPUs, but otherwise puts the fastest first by an unpublished
/// rule. CUDA also puts a GPU with MIG last, and MPS renumbers its daemon's GPUs.
std::optional<std::string> index_order_warning(const Gpus& gpus, std::string_view list) {
  if (gpus.size() < 2 || !to_number<unsigned>(trim(split(list, ',').front()))) return {};
  const auto warning = [](const char* cause, const char* remedy) {
    return fmt::format("{}, so all of them were watched; {}, or choose with {}", cause, remedy,
                       vocabulary().gpu);
  };
  const char* by_uuid = "put UUIDs in CUDA_VISIBLE_DEVICES";
  if (mps_is_running()) return warning("MPS numbers GPUs in an order of its own", by_uuid);
  std::set<int> capabilities;
  for (const auto& gpu : gpus) {
    if (!gpu->slices().empty())
      return warning("with MIG, CUDA numbers GPUs in an order of its own", by_uuid);
    if (const auto capability = static_cast<NvidiaGpu&>(*gpu).compute_capability())
      capabilities.insert(*capability);
  }
  if (capabilities.size() < 2 || environment_variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID")
    return {};
  return warning("CUDA numbers unlike GPUs in an order of its own",
                 "set CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

}  // namespace

Reading<VendorGpus> find_nvidia_gpus(const GpuPaths& paths) {
  const auto nvml = nvml::Library::open(paths.nvml_library);
  if (!nvml) return nvml.why();
  const auto count = nvml.value()->count.fill(0U);
  if (!count) return count.why();
  if (count.value() == 0) return Unavailable{Unavailable::Cause::no_driver, "NVML lists no GPU"};

  VendorGpus found;
  for (unsigned index = 0; index < count.value(); ++index) {
    found.all.push_back(NvidiaGpu::at_index(nvml.value(), index));
  }
  found.visible = found.all;
  if (const auto list = environment_variable("CUDA_VISIBLE_DEVICES")) {
    if (const auto warning = index_order_warning(found.all, *list)) {
      found.warnings.push_back(*warning);
    } else {
      found.visible = pick_visible(cuda_names(found.all), *list);
    }
  }
  found.visible = expand_into_slices(found.visible);
  return found;
}

}  // namespace hiwater
