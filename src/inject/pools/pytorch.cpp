// Interposes the functions of libc10 through which PyTorch's allocators report each block to its
// profiler. They are internal to PyTorch, so the tests check them against two releases.

#include <cstddef>

#include "inject/core/modules.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {

/// c10::Device
struct TorchDevice {
  enum class Type : std::int8_t { cuda = 1, hip = 6, xpu = 12 } type;
  std::int8_t index;

  /// A CPU tensor comes from `posix_memalign`, which the host profiler tracks.
  bool is_a_gpu() const { return type == Type::cuda || type == Type::hip || type == Type::xpu; }

  trace::Device as_traced() const {
    return {false, static_cast<std::uint8_t>(std::max<int>(index, 0))};
  }
};

namespace {

/// PyTorch has just made the same call, so this creates no context.
void query_device_memory(trace::FailedAllocation& failure) {
  for (const char* name : {"cudaMemGetInfo", "hipMemGetInfo"}) {
    const auto mem_get_info =
        reinterpret_cast<int (*)(std::size_t*, std::size_t*)>(any_definition(name));
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    if (!mem_get_info || mem_get_info(&free_bytes, &total_bytes) != 0) continue;
    failure.device_free = clamped_size(free_bytes);
    failure.device_size = clamped_size(total_bytes);
    return;
  }
}

}  // namespace

#define HIWATER_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define HIWATER_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

using ReportMemoryUsage = void(void*, std::int64_t, std::size_t, std::size_t, TorchDevice);
using ReportOutOfMemory = void(std::int64_t, std::size_t, std::size_t, TorchDevice);
HIWATER_EXPORT ReportMemoryUsage report_memory_usage asm(HIWATER_USAGE);
HIWATER_EXPORT ReportOutOfMemory report_out_of_memory asm(HIWATER_FAILURE);

/// `bytes` is negative for a free.
void report_memory_usage(void* pointer, std::int64_t bytes, std::size_t allocated,
                         std::size_t reserved, TorchDevice device) {
  static constinit Next<ReportMemoryUsage> next(HIWATER_USAGE);
  if (device.is_a_gpu() && pointer) {
    const auto address = reinterpret_cast<std::uint64_t>(pointer);
    const PoolBlock block{trace::Pool::pytorch, device.as_traced(),    address, address,
                          std::uint64_t(bytes), clamped_size(reserved)};
    if (bytes > 0) record_pool_allocation(block);
    if (bytes < 0) record_pool_free(block);
  }
  if (next.address()) next(pointer, bytes, allocated, reserved, device);
}

void report_out_of_memory(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                          TorchDevice device) {
  static constinit Next<ReportOutOfMemory> next(HIWATER_FAILURE);
  if (device.is_a_gpu()) {
    trace::FailedAllocation failure{bytes, device.as_traced(), trace::Pool::pytorch};
    if (device.type != TorchDevice::Type::xpu) query_device_memory(failure);
    record_failure(failure, clamped_size(reserved));
  }
  if (next.address()) next(bytes, allocated, reserved, device);
}

}  // namespace hiwater::inject
