// PyTorch's allocators tell its profiler of each block through these functions of libc10. They are
// internal, and the tests hold them to two releases.

#include <cstddef>

#include "inject/core/modules.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {

/// c10::Device
struct TorchDevice {
  enum class Type : std::int8_t { cuda = 1, hip = 6, xpu = 12 } type;
  std::int8_t index;

  /// A tensor on the CPU comes from `posix_memalign`, and is the host's.
  bool is_a_gpu() const { return type == Type::cuda || type == Type::hip || type == Type::xpu; }

  trace::Device as_traced() const {
    return {false, static_cast<std::uint8_t>(std::max<int>(index, 0))};
  }
};

namespace {

/// PyTorch has just asked the same, so this makes no context.
void ask_for_room(trace::FailedAllocation& failure) {
  for (const char* name : {"cudaMemGetInfo", "hipMemGetInfo"}) {
    const auto ask = reinterpret_cast<int (*)(std::size_t*, std::size_t*)>(any_definition(name));
    std::size_t room = 0;
    std::size_t size = 0;
    if (!ask || ask(&room, &size) != 0) continue;
    failure.device_free = clamped_size(room);
    failure.device_size = clamped_size(size);
    return;
  }
}

}  // namespace

#define HIWATER_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define HIWATER_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

using Usage = void(void*, std::int64_t, std::size_t, std::size_t, TorchDevice);
using OutOfMemory = void(std::int64_t, std::size_t, std::size_t, TorchDevice);
HIWATER_EXPORT Usage report_memory_usage asm(HIWATER_USAGE);
HIWATER_EXPORT OutOfMemory report_out_of_memory asm(HIWATER_FAILURE);

/// `bytes` is below 0 for a release.
void report_memory_usage(void* pointer, std::int64_t bytes, std::size_t allocated,
                         std::size_t reserved, TorchDevice device) {
  static constinit Next<Usage> next(HIWATER_USAGE);
  if (device.is_a_gpu() && pointer) {
    const auto address = reinterpret_cast<std::uint64_t>(pointer);
    const PoolBlock block{trace::Pool::pytorch, device.as_traced(),    address, address,
                          std::uint64_t(bytes), clamped_size(reserved)};
    if (bytes > 0) block_allocated(block);
    if (bytes < 0) block_freed(block);
  }
  if (next.address()) next(pointer, bytes, allocated, reserved, device);
}

void report_out_of_memory(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                          TorchDevice device) {
  static constinit Next<OutOfMemory> next(HIWATER_FAILURE);
  if (device.is_a_gpu()) {
    trace::FailedAllocation failure{bytes, device.as_traced(), trace::Pool::pytorch};
    if (device.type != TorchDevice::Type::xpu) ask_for_room(failure);
    allocation_failed(failure, clamped_size(reserved));
  }
  if (next.address()) next(bytes, allocated, reserved, device);
}

}  // namespace hiwater::inject
