#include "probe/gpu/inventory.hpp"

#include <algorithm>

#include "base/system/clock.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {
namespace {

std::vector<DeviceProcess> with_names(const std::vector<GpuProcess>& processes) {
  std::vector<DeviceProcess> named;
  named.reserve(processes.size());
  for (const GpuProcess& process : processes) {
    named.push_back({process.pid, process_name(process.pid), process.bytes});
  }
  return named;
}

bool needs_second_reading(const Reading<double>& rate) {
  return !rate && rate.why().cause == Unavailable::Cause::not_measured;
}

}  // namespace

Device read_device(Gpu& gpu) {
  const DeviceIdentity& id = gpu.identity();
  Device device{id.vendor, id.index, id.uuid, id.name, id.pci_address};
  if (!id.driver_version.empty()) device.driver_version = id.driver_version;
  device.memory_used = gpu.memory_used();
  device.utilization = gpu.utilization_percent();
  device.power = gpu.power_watts();
  device.processes = gpu.processes().map(with_names);
  gpu.add_details(device);
  if (!device.memory_free && device.memory_total && device.memory_used) {
    device.memory_free =
        std::max<Bytes>(device.memory_total.value() - device.memory_used.value(), 0);
  }
  return device;
}

Inventory take_inventory(const GpuSurvey& survey) {
  const auto is_visible = [&](const Device& device) {
    return std::any_of(survey.visible.begin(), survey.visible.end(),
                       [&](const auto& gpu) { return gpu->identity().is(identity_of(device)); });
  };
  Inventory inventory;
  for (const auto& gpu : survey.all) {
    Device device = read_device(*gpu);
    if (needs_second_reading(device.utilization) || needs_second_reading(device.power)) {
      sleep_seconds(0.1);  // Some rates are the difference of two counter readings.
      device = read_device(*gpu);
    }
    device.visible = is_visible(device);
    for (const auto& slice : gpu->slices()) {
      Device& part = device.slices.emplace_back(read_device(*slice));
      part.visible = is_visible(part);
      device.visible = device.visible || part.visible;
    }
    inventory.devices.push_back(std::move(device));
  }
  for (const MissingVendor& missing : survey.missing) {
    inventory.unavailable[missing.vendor] = missing.why.detail;
  }
  return inventory;
}

}  // namespace hiwater
