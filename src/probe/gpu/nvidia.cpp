#include "probe/gpu/nvidia.hpp"

#include <fmt/format.h>

#include <set>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "base/vocabulary.hpp"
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

/// NVML counts in PCI order. So does CUDA among equals, but else it puts the fastest first, by a
/// rule that it does not publish.
bool indices_are_ambiguous(const Gpus& gpus, std::string_view list) {
  if (environment_variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID") return false;
  if (!to_number<unsigned>(trim(split(list, ',').front()))) return false;
  std::set<int> kinds;
  for (const auto& gpu : gpus) {
    if (const auto kind = static_cast<NvidiaGpu&>(*gpu).compute_capability()) kinds.insert(*kind);
  }
  return kinds.size() > 1;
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
    if (indices_are_ambiguous(found.all, *list)) {
      found.warnings.emplace_back(fmt::format(
          "CUDA numbers unlike GPUs in an order of its own, so all of them were watched; set "
          "CUDA_DEVICE_ORDER=PCI_BUS_ID, or choose with {}",
          vocabulary().gpu));
    } else {
      found.visible = pick_visible(cuda_names(found.all), *list);
    }
  }
  found.visible = with_slices_for_parents(found.visible);
  return found;
}

}  // namespace hiwater
