#include "ops/devices/verify_sources.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/system/clock.hpp"
#include "probe/gpu/visible_list.hpp"
#include "probe/host/proc_view.hpp"
#include "probe/host/process.hpp"
#include "probe/runtime/runtime_device.hpp"

namespace hiwater {
namespace {

constexpr Bytes allowed_error_bytes = known_allocation_bytes / 50 + 4 * mib;
constexpr double reading_timeout_seconds = 1;

struct MemorySource {
  const char* name;
  std::function<Reading<Bytes>()> read;
};

/// Matches a runtime's device to a driver's GPU by UUID, PCI address or vendor. Null if ambiguous.
std::shared_ptr<Gpu> gpu_behind(const DeviceIdentity& device, const Gpus& gpus) {
  Gpus of_vendor;
  Gpus at_address;
  for (const auto& gpu : gpus) {
    const DeviceIdentity& id = gpu->identity();
    if (!device.uuid.empty() && id.uuid.ends_with(device.uuid)) return gpu;
    if (id.vendor == device.vendor) of_vendor.push_back(gpu);
    if (is_at_address(*gpu, device.pci_address)) at_address.push_back(gpu);
  }
  const Gpus& candidates = device.pci_address.empty() ? of_vendor : at_address;
  return candidates.size() == 1 ? candidates.front() : nullptr;
}

Reading<Bytes> size_of_this_process(Gpu& gpu) {
  const auto processes = gpu.processes();
  if (!processes) return processes.why();
  for (const GpuProcess& process : processes.value()) {
    if (process.pid == own_pid_in_proc()) return process.bytes;
  }
  return Unavailable{Unavailable::Cause::not_supported,
                     "the driver does not list our pid, as in many containers"};
}

std::vector<MemorySource> sources_for(const RuntimeDevice& device, RuntimeSession& session,
                                      Gpu* gpu) {
  std::vector<MemorySource> sources;
  if (gpu) {
    sources.push_back({"the device's used memory", [gpu] { return gpu->memory_used(); }});
    sources.push_back({"the size of this process", [gpu] { return size_of_this_process(*gpu); }});
  }
  if (device.is_cpu) {
    sources.push_back({"host memory", []() -> Reading<Bytes> {
                         const auto memory = Process(own_pid_in_proc()).memory();
                         return memory ? Reading(memory->resident.total()) : Unavailable{};
                       }});
  } else {
    sources.push_back({"the runtime's free memory",
                       [&session] { return session.memory_free().map(std::negate<>()); }});
  }
  return sources;
}

/// Polls until the change since `before` is close to `expected` or time is up. Returns the change.
Reading<double> settled_change(const MemorySource& source, Bytes before, Bytes expected) {
  for (const double deadline = monotonic_seconds() + reading_timeout_seconds;;
       sleep_seconds(0.02)) {
    const Reading<Bytes> now = source.read();
    if (!now || std::abs(now.value() - before - expected) <= allowed_error_bytes ||
        monotonic_seconds() > deadline) {
      return now.map([&](Bytes level) { return static_cast<double>(level - before); });
    }
  }
}

std::vector<SourceCheck> check_sources(RuntimeSession& session,
                                       const std::vector<MemorySource>& sources) {
  // The first allocation also sets up the runtime's own buffers and kernels.
  session.allocate(8 * mib);
  session.release();

  std::vector<SourceCheck> checks;
  std::vector<Reading<Bytes>> before;
  before.reserve(sources.size());
  for (const MemorySource& source : sources) before.push_back(source.read());
  session.allocate(known_allocation_bytes);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    // The driver may not list a process until it has allocated memory.
    if (!before[i] && sources[i].read()) before[i] = 0;
    checks.push_back({sources[i].name, unit::bytes, known_allocation_bytes,
                      before[i]
                          ? settled_change(sources[i], before[i].value(), known_allocation_bytes)
                          : before[i].why()});
  }
  session.release();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    SourceCheck& check = checks[i];
    if (!check.seen) continue;
    check.left_after_release = settled_change(sources[i], before[i].value(), 0);
    check.agrees = std::abs(check.seen.value() - check.truth) <= allowed_error_bytes &&
                   (!check.left_after_release ||
                    std::abs(check.left_after_release.value()) <= allowed_error_bytes);
  }
  return checks;
}

DeviceVerification verify_device(const RuntimeDevice& device, Gpu* gpu) {
  DeviceVerification verified{device.runtime, device.identity.name};
  if (gpu) {
    verified.gpu =
        fmt::format("{}, driver {}", gpu->identity().label(), gpu->identity().driver_version);
    gpu->focus_on(own_pid_in_proc());
  }
  try {
    const auto session = device.open();
    verified.checks = check_sources(*session, sources_for(device, *session, gpu));
  } catch (const Error& error) {
    verified.error = error.what();
  }
  return verified;
}

}  // namespace

Verification verify_sources(const GpuSurvey& survey) {
  const Gpus gpus = expand_into_slices(survey.all);
  Verification all;
  std::set<std::shared_ptr<Gpu>> reached;
  for (const Runtime& runtime : runtimes) {
    const RuntimeDevices found = runtime.find_devices();
    if (!found) {
      all.untried.emplace_back(runtime.name, found.why().detail);
      continue;
    }
    for (const RuntimeDevice& device : found.value()) {
      const auto gpu = gpu_behind(device.identity, gpus);
      reached.insert(gpu);
      all.devices.push_back(verify_device(device, gpu.get()));
    }
  }
  for (const auto& gpu : gpus) {
    if (!reached.contains(gpu))
      all.untried.emplace_back(gpu->identity().label(), "no runtime offers it");
  }
  return all;
}

std::unique_ptr<RuntimeSession> open_runtime_device(std::size_t number) {
  for (const Runtime& runtime : runtimes) {
    const RuntimeDevices found = runtime.find_devices();
    for (const RuntimeDevice& device : found ? found.value() : std::vector<RuntimeDevice>()) {
      if (number-- == 0) return device.open();
    }
  }
  throw Error("the device has gone");
}

}  // namespace hiwater
