// The CUDA tracer, which the driver loads through CUDA_INJECTION64_PATH. A preload would see
// nothing, since the runtime is linked statically and fetches the driver's functions by address.
// Every runtime call ends in the driver API, so only that API is traced.

#include <dlfcn.h>

#include "inject/gpu/cuda_graphs.hpp"
#include "inject/gpu/cupti_library.hpp"
#include "inject/gpu/cupti_subscription.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

using cupti::Call;

constexpr std::array traced_cuda_calls{Call::allocate,
                                       Call::allocate_pitched,
                                       Call::allocate_managed,
                                       Call::allocate_async,
                                       Call::allocate_async_per_thread,
                                       Call::allocate_from_pool,
                                       Call::allocate_from_pool_per_thread,
                                       Call::free,
                                       Call::free_async,
                                       Call::free_async_per_thread,
                                       Call::create_physical,
                                       Call::retain_physical,
                                       Call::release_physical,
                                       Call::map,
                                       Call::unmap,
                                       Call::create_array,
                                       Call::create_3d_array,
                                       Call::create_mipmapped_array,
                                       Call::destroy_array,
                                       Call::destroy_mipmapped_array,
                                       Call::create_pool,
                                       Call::get_default_pool,
                                       Call::get_pool};

/// A free is recorded on entry, before another thread can be given the address. This holds the
/// allocation, to restore it if the free fails.
thread_local Allocation being_freed;

/// The current context's device, except for physical memory, whose properties name a device.
trace::Device device_for(Call call, const cupti::CallData& data) {
  std::uint32_t index = 0;
  if (call == Call::create_physical && data.as<cupti::CreatePhysical>().properties) {
    index = data.as<cupti::CreatePhysical>().properties->location.id;
  } else {
    index = device_of_context(data.context);
  }
  return {.is_opencl = false, .index = static_cast<std::uint8_t>(index)};
}

bool is_on_device(const cupti::MemoryProperties* properties) {
  return !properties || properties->location.type == cupti::Location::Type::device;
}

/// The stream-ordered pools whose memory is on the host. A program has very few.
constinit std::array<std::atomic<const void*>, 64> host_pools{};

/// A new pool may have the handle of one that was destroyed.
void note_pool(const void* pool, cupti::Location location) {
  const auto replace = [](const void* from, const void* to) {
    return std::ranges::any_of(host_pools, [&](std::atomic<const void*>& slot) {
      const void* expected = from;
      return slot.compare_exchange_strong(expected, to);
    });
  };
  if (location.type <= cupti::Location::Type::device) {
    replace(pool, nullptr);
  } else if (!replace(pool, pool)) {
    replace(nullptr, pool);
  }
}

bool is_host_pool(const void* pool) {
  return pool && std::ranges::any_of(host_pools, [&](auto& slot) { return slot.load() == pool; });
}

void on_cuda_entry(Call call, const cupti::CallData& data) {
  const auto address = [&] { return data.as<std::uint64_t>(); };
  being_freed = {};
  if (call == Call::free || call == Call::free_async || call == Call::free_async_per_thread) {
    being_freed = record_release(key_of(HandleKind::pointer, address()));
  } else if (call == Call::release_physical) {
    record_release(key_of(HandleKind::physical_handle, address()));
  } else if (call == Call::destroy_array || call == Call::destroy_mipmapped_array) {
    record_release(key_of(HandleKind::array, address()));
  } else if (call == Call::unmap) {
    record_unmap(address(), data.as<cupti::Range>().bytes);
  }
}

void on_cuda_success(Call call, const cupti::CallData& data) {
  const auto context = reinterpret_cast<std::uint64_t>(data.context);
  const auto add = [&](HandleKind kind, std::uint64_t owner) {
    const auto& block = data.as<cupti::Allocate>();
    if (*block.address != 0)
      record_allocation(trace::Api::cuda, {key_of(kind, *block.address), block.bytes, owner, false,
                                           device_for(call, data)});
  };
  switch (call) {
    case Call::allocate:
    case Call::allocate_managed: return add(HandleKind::pointer, context);
    // Pools and physical memory belong to the device, and outlive a context.
    case Call::allocate_from_pool:
    case Call::allocate_from_pool_per_thread:
      if (is_host_pool(data.as<cupti::AllocateFromPool>().pool)) return;
      [[fallthrough]];
    case Call::allocate_async:
    case Call::allocate_async_per_thread:
      if (!is_under_capture(call, data)) return add(HandleKind::pointer, 0);
      return record_graph_allocation(*data.as<cupti::Allocate>().address);
    case Call::create_physical:  // NCCL allocates host memory this way too.
      if (is_on_device(data.as<cupti::CreatePhysical>().properties))
        add(HandleKind::physical_handle, 0);
      return;

    case Call::allocate_pitched: {
      const auto& block = data.as<cupti::AllocatePitched>();
      return record_allocation(
          trace::Api::cuda, {key_of(HandleKind::pointer, *block.address),
                             *block.pitch * block.height, context, false, device_for(call, data)});
    }
    case Call::create_array:
    case Call::create_3d_array:
    case Call::create_mipmapped_array: return record_array_allocation(*data.as<void**>(), context);
    case Call::create_pool:
      return note_pool(*data.as<cupti::CreatePool>().pool,
                       data.as<cupti::CreatePool>().properties->location);
    case Call::get_default_pool:
    case Call::get_pool:
      return note_pool(*data.as<cupti::GetPool>().pool, *data.as<cupti::GetPool>().location);
    case Call::retain_physical:
      return record_retain(
          key_of(HandleKind::physical_handle, *data.as<cupti::Allocate>().address));
    case Call::map: {
      const auto& map = data.as<cupti::Map>();
      return record_map(map.range.address, key_of(HandleKind::physical_handle, map.handle),
                        map.range.bytes);
    }
    default: return;
  }
}

void on_cuda_out_of_memory(Call call, const cupti::CallData& data) {
  std::size_t bytes = 0;
  switch (call) {
    case Call::allocate_pitched:
      bytes = data.as<cupti::AllocatePitched>().width * data.as<cupti::AllocatePitched>().height;
      break;
    case Call::allocate:
    case Call::allocate_managed:
    case Call::allocate_async:
    case Call::allocate_async_per_thread:
    case Call::allocate_from_pool:
    case Call::allocate_from_pool_per_thread:
    case Call::create_physical: bytes = data.as<cupti::Allocate>().bytes; break;
    default: return;
  }
  record_failure({clamped_size(bytes), device_for(call, data)});
}

void on_cupti_callback(void*, cupti::Domain domain, std::uint32_t id, const void* details) {
  if (domain == cupti::Domain::resource) {
    return record_owner_destruction(
        reinterpret_cast<std::uint64_t>(static_cast<const cupti::ResourceData*>(details)->context));
  }
  const auto& data = *static_cast<const cupti::CallData*>(details);
  if (data.site == cupti::CallData::Site::enter) return on_cuda_entry(Call{id}, data);
  trace_graph_call(Call{id}, data);
  if (*data.result == 0) {
    on_cuda_success(Call{id}, data);
  } else {
    undo_release(being_freed);
    if (*data.result == cupti::driver_out_of_memory) on_cuda_out_of_memory(Call{id}, data);
  }
  being_freed = {};
}

}  // namespace

HIWATER_EXPORT int InitializeInjection() {
  const trace::Header* header = trace_header();
  if (!header) return 1;
  // The driver loads only one injection library, so the user's is loaded from here.
  if (header->user_injection_path[0] != '\0') {
    void* library = ::dlopen(header->user_injection_path.data(), RTLD_LAZY);
    void* start = library ? ::dlsym(library, "InitializeInjection") : nullptr;
    if (start) reinterpret_cast<int (*)()>(start)();
  }
  const int status =
      subscribe_to_cupti(load_cupti(*header), on_cupti_callback, {traced_cuda_calls, graph_calls});
  if (status == 0) {
    mark_attached(trace::Api::cuda);
  } else if (status == no_cupti) {
    report_error(
        "CUDA was not traced, as libcupti was not found; `pip install %s`, or set HIWATER_CUPTI to "
        "its path",
        cupti_package_for_driver());
  } else if (status == cupti::multiple_subscribers) {
    report_error(
        "CUDA was not traced, as a profiler or debugger has CUPTI already; run without it");
  } else {
    report_error(
        "CUDA was not traced, as CUPTI gave error %d; `pip install %s`, or set HIWATER_CUPTI to "
        "the path of a libcupti that fits the driver",
        status, cupti_package_for_driver());
  }
  return 1;
}

}  // namespace hiwater::inject
