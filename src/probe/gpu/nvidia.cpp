#include "probe/gpu/nvidia.hpp"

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

std::vector<Nameable> cuda_names(const Gpus& gpus) {
  std::vector<Nameable> names;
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

/// NVML counts in PCI order. So does CUDA among equals, but else it puts the fastest first, by a
/// rule that it does not publish. It puts a GPU with MIG last, and MPS numbers its daemon's anew.
std::optional<std::string> doubt_about_indices(const Gpus& gpus, std::string_view list) {
  if (gpus.size() < 2 || !to_number<unsigned>(trim(split(list, ',').front()))) return {};
  const auto doubt = [](const char* cause, const char* remedy) {
    return fmt::format("{}, so all of them were watched; {}, or choose with {}", cause, remedy,
                       vocabulary().gpu);
  };
  const char* by_uuid = "put UUIDs in CUDA_VISIBLE_DEVICES";
  if (mps_is_running()) return doubt("MPS numbers GPUs in an order of its own", by_uuid);
  std::set<int> kinds;
  for (const auto& gpu : gpus) {
    if (!gpu->slices().empty())
      return doubt("with MIG, CUDA numbers GPUs in an order of its own", by_uuid);
    if (const auto kind = static_cast<NvidiaGpu&>(*gpu).compute_capability()) kinds.insert(*kind);
  }
  if (kinds.size() < 2 || environment_variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID") return {};
  return doubt("CUDA numbers unlike GPUs in an order of its own",
               "set CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

}  // namespace

Reading<VendorGpus> find_nvidia_gpus(const GpuPlaces& places) {
  const auto nvml = nvml::Library::open(places.nvml_library);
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
    if (const auto doubt = doubt_about_indices(found.all, *list)) {
      found.warnings.push_back(*doubt);
    } else {
      found.visible = pick_visible(cuda_names(found.all), *list);
    }
  }
  found.visible = with_slices_for_parents(found.visible);
  return found;
}

}  // namespace hiwater
