#include "probe/gpu/nvidia_gpu.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/if_known.hpp"

namespace hiwater {
namespace {

using nvml::Code;

Reading<Bytes> size_of_process(std::uint64_t used) {
  if (used != nvml::value_not_available) return static_cast<Bytes>(used);
  return Unavailable{Unavailable::Cause::not_supported, "the driver gives no sizes for processes"};
}

Unavailable no_power_for_slices() {
  return {Unavailable::Cause::not_supported, "power is the whole GPU's, and not a MIG slice's"};
}

std::vector<std::string> throttle_names(std::uint64_t bits) {
  std::vector<std::string> names;
  for (const auto& [bit, name] : nvml::throttle_reasons) {
    if ((bits & bit) != 0) names.emplace_back(name);
  }
  return names;
}

template <class Record>
Code read_process_list(const nvml::Function<nvml::Handle, unsigned*, Record*>& list,
                       nvml::Handle handle, std::vector<GpuProcess>& all) {
  unsigned capacity = 32;
  for (int attempt = 0; attempt < 6; ++attempt) {
    // Allocate twice the capacity that the driver is told, as some drivers write oversized records.
    std::vector<Record> records(std::size_t{2} * capacity);
    unsigned count = capacity;
    const Code code = list(handle, &count, records.data());
    if (code == Code::insufficient_size) {
      capacity = 2 * std::min(std::max(count, capacity), 1U << 16U);  // The list may grow again.
      continue;
    }
    records.resize(code == Code::success ? std::min(count, capacity) : 0);
    for (const Record& record : records) {
      merge_process(all, {static_cast<pid_t>(record.pid), size_of_process(record.used_memory)});
    }
    return code;
  }
  return Code::insufficient_size;
}

}  // namespace

NvidiaGpu::NvidiaGpu(Nvml nvml, Reading<nvml::Handle> handle, DeviceIdentity identity)
    : Gpu(std::move(identity)), nvml_(std::move(nvml)), handle_(std::move(handle)) {}

std::shared_ptr<NvidiaGpu> NvidiaGpu::at_index(const Nvml& nvml, unsigned index) {
  const auto handle = nvml->handle.fill(nvml::Handle{}, index);
  DeviceIdentity identity{.vendor = "nvidia",
                          .index = static_cast<int>(index),
                          .uuid = fmt::format("nvidia:{}", index),
                          .name = "NVIDIA GPU",
                          .driver_version = if_known(nvml->driver_version.text()).value_or("")};
  if (handle) {
    if (const auto pci = nvml->pci.fill(nvml::PciInfo{}, handle.value())) {
      identity.pci_address =
          fmt::format("{:04x}:{:02x}:{:02x}.0", pci->domain, pci->bus, pci->device);
      identity.uuid = identity.pci_address;
    }
    identity.uuid = if_known(nvml->uuid.text(handle.value())).value_or(identity.uuid);
    identity.name = if_known(nvml->name.text(handle.value())).value_or(identity.name);
  }
  return std::make_shared<NvidiaGpu>(nvml, handle, std::move(identity));
}

// The v1 and v2 calls differ by the driver's reservation, so the first to succeed is always used.
Reading<nvml::MemoryV2> NvidiaGpu::memory() {
  if (memory_call_ != MemoryCall::v1) {
    auto v2 = query(nvml_->memory_v2, nvml::MemoryV2{nvml::struct_version<nvml::MemoryV2>(2)});
    if (v2) memory_call_ = MemoryCall::v2;
    if (memory_call_ == MemoryCall::v2) return v2;
  }
  const auto v1 = query<nvml::MemoryV1>(nvml_->memory_v1);
  if (!v1) return v1.why();
  memory_call_ = MemoryCall::v1;
  return nvml::MemoryV2{.total = v1->total, .free = v1->free, .used = v1->used};
}

Reading<Bytes> NvidiaGpu::memory_used() {
  return memory().map([](const nvml::MemoryV2& all) { return static_cast<Bytes>(all.used); });
}

Reading<double> NvidiaGpu::utilization_percent() {
  return query<nvml::Utilization>(nvml_->utilization).map([](auto all) { return 1.0 * all.gpu; });
}

Reading<double> NvidiaGpu::power_watts() {
  if (slice_) return no_power_for_slices();
  return query<unsigned>(nvml_->milliwatts).map([](unsigned milli) { return milli / 1e3; });
}

Reading<double> NvidiaGpu::energy_joules() {
  if (slice_) return no_power_for_slices();
  return query<std::uint64_t>(nvml_->millijoules).map([](auto milli) {
    return double(milli) / 1e3;
  });
}

Reading<std::vector<GpuProcess>> NvidiaGpu::processes() {
  if (!handle_) return handle_.why();
  std::vector<GpuProcess> all;
  for (const nvml::Handle handle : slice_ ? slice_->sharing_memory : std::vector{handle_.value()}) {
    for (const auto& list : nvml_->process_lists) {
      const Code code = list.current ? read_process_list(list.current, handle, all)
                                     : read_process_list(list.original, handle, all);
      // Many devices have no graphics or MPS list. Only the compute list is required.
      const bool is_compute = &list == &nvml_->process_lists.front();
      if (is_compute && code != Code::success) return nvml::explain(code, list.current.name());
    }
  }
  return all;
}

/// A large matmul routinely runs at the power cap. So, as in nvbench, the power cap counts as
/// throttling only when the clock is a quarter below the highest seen.
GpuClock NvidiaGpu::clock() {
  if (!handle_) return {handle_.why()};
  const nvml::Handle parent = slice_ ? slice_->parent : handle_.value();
  const auto hertz = nvml_->megahertz.fill(0U, parent, nvml::core_clock).map([](unsigned mhz) {
    return mhz * 1e6;
  });
  if (hertz) highest_hertz_ = std::max(highest_hertz_, hertz.value());
  const bool has_fallen = hertz && hertz.value() < 0.75 * highest_hertz_;
  const auto bits = nvml_->throttle_bits.fill(std::uint64_t{}, parent);
  const std::uint64_t ignored = has_fallen ? 0 : nvml::power_cap;
  return {hertz, bits && !throttle_names(bits.value() & ~ignored).empty()};
}

void NvidiaGpu::add_details(Device& device) {
  const auto all = memory();
  const auto part = [&](auto field) { return all.map([&](auto& m) { return Bytes(m.*field); }); };
  device.memory_total = part(&nvml::MemoryV2::total);
  device.memory_free = part(&nvml::MemoryV2::free);
  device.memory_reserved = part(&nvml::MemoryV2::reserved);
  if (memory_call_ == MemoryCall::v1) {
    device.memory_reserved =
        Unavailable{Unavailable::Cause::not_supported, "this driver counts it as used"};
  }
  const auto times = [](double scale) { return [scale](auto number) { return number * scale; }; };
  device.library_version = nvml_->library_version.text();
  device.memory_utilization =
      query<nvml::Utilization>(nvml_->utilization).map([](auto u) { return 1.0 * u.memory; });
  device.power_limit = query<unsigned>(nvml_->limit_milliwatts).map(times(1e-3));
  device.core_clock = clock().hertz;
  device.memory_clock = query(nvml_->megahertz, 0U, nvml::memory_clock).map(times(1e6));
  device.temperature =
      query(nvml_->temperature, nvml::Temperature{nvml::struct_version<nvml::Temperature>(1)})
          .map([](auto sensor) { return 1.0 * sensor.celsius; });
  if (!device.temperature)
    device.temperature = query(nvml_->older_temperature, 0U, 0).map(times(1));
  device.throttle_reasons = query<std::uint64_t>(nvml_->throttle_bits).map(throttle_names);
  if (is_partitioned()) device.partitioning = std::string("MIG");
}

bool NvidiaGpu::is_partitioned() const {
  unsigned mode = 0;
  unsigned pending_mode = 0;
  return handle_ && !slice_ &&
         nvml_->mig_mode(handle_.value(), &mode, &pending_mode) == Code::success &&
         mode == nvml::mig_enabled;
}

Gpus NvidiaGpu::slices() {
  if (!is_partitioned()) return {};
  const auto slots = query<unsigned>(nvml_->mig_slots);
  if (!slots) return {};

  std::vector<std::shared_ptr<NvidiaGpu>> found;
  for (unsigned slot = 0; slot < slots.value(); ++slot) {
    const auto handle = query(nvml_->mig_handle, nvml::Handle{}, slot);
    if (!handle) continue;  // An empty slot.
    const auto instance = nvml_->gpu_instance.fill(0U, handle.value());
    const auto compute = nvml_->compute_instance.fill(0U, handle.value());
    const std::string path =
        fmt::format("MIG-{}/{}/{}", identity().uuid, instance ? instance.value() : slot,
                    compute ? compute.value() : 0);
    DeviceIdentity part = identity();
    part.uuid = if_known(nvml_->uuid.text(handle.value())).value_or(path);
    part.name = if_known(nvml_->name.text(handle.value())).value_or(part.name);
    auto slice = std::make_shared<NvidiaGpu>(nvml_, handle, std::move(part));
    slice->slice_ = {path, handle_.value()};
    found.push_back(std::move(slice));
  }
  for (const auto& slice : found) {
    for (const auto& other : found) {
      if (other->memory_id() == slice->memory_id())
        slice->slice_->sharing_memory.push_back(other->handle_.value());
    }
  }
  return {found.begin(), found.end()};
}

std::string NvidiaGpu::memory_id() const {
  return slice_ ? slice_->path_name.substr(0, slice_->path_name.rfind('/')) : identity().uuid;
}

std::optional<int> NvidiaGpu::compute_capability() const {
  int major = 0;
  int minor = 0;
  if (!handle_ || nvml_->capability(handle_.value(), &major, &minor) != Code::success) return {};
  return major * 100 + minor;
}

}  // namespace hiwater
