#include "probe/gpu/nvml.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace hiwater::nvml {

Unavailable explain(Code code, const char* function) {
  using enum Unavailable::Cause;
  const auto because = [&](Unavailable::Cause cause, std::string_view reason) {
    return Unavailable{cause, fmt::format("{} ({})", reason, function)};
  };
  switch (code) {
    case Code::not_supported: return because(not_supported, "the device does not report it");
    case Code::function_not_found: return because(not_supported, "the driver is too old for it");
    case Code::no_permission: return because(no_permission, "the driver refuses this user");
    case Code::blocked_by_system: return because(no_permission, "the system blocks the device");
    case Code::gpu_is_lost: return because(device_lost, "the GPU has fallen off the bus");
    case Code::reset_required: return because(device_lost, "the GPU needs a reset");
    case Code::gpu_not_found: return because(no_driver, "the driver finds no GPU");
    case Code::driver_not_loaded:
      return because(no_driver, "NVIDIA's kernel module is not loaded; try modprobe nvidia");
    case Code::version_mismatch:
      return because(not_supported, "NVIDIA's library and kernel module differ in version; reboot");
    default: return because(not_supported, fmt::format("NVML error {}", static_cast<int>(code)));
  }
}

Reading<std::shared_ptr<const Library>> Library::open(const std::string& name) {
  auto loaded = SharedLibrary::open(name);
  if (!loaded && name.find('/') == std::string::npos) {
    // WSL keeps the driver's libraries in a folder that containers often do not search.
    if (auto in_wsl = SharedLibrary::open("/usr/lib/wsl/lib/" + name)) loaded = in_wsl;
  }
  if (!loaded) {
    return Unavailable{Unavailable::Cause::no_driver,
                       fmt::format("{}; install NVIDIA's driver, or give the container a GPU",
                                   loaded.why().detail)};
  }
  const Function<> start(loaded.value(), {"nvmlInit_v2", "nvmlInit"});
  if (const Code code = start(); code != Code::success) return explain(code, start.name());
  auto library = std::make_shared<Library>(loaded.value());
  library->initialized_by_pid_ = ::getpid();
  return std::shared_ptr<const Library>(library);
}

Library::~Library() {
  // A forked child has the handle, but not the driver's threads.
  if (initialized_by_pid_ == ::getpid()) Function<>(library_, {"nvmlShutdown"})();
}

}  // namespace hiwater::nvml
