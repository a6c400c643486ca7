// The HIP tracer. HIP's runtime is always a shared library, so a preload can interpose its calls.

#include <atomic>

#include "inject/gpu/hip_abi.hpp"
#include "inject/gpu/real_function.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

/// Some HIP functions call others by their public names. Only the outermost call is recorded.
thread_local int hip_call_depth = 0;

/// A function of the real HIP runtime, looked up at its first call.
class HipFunction {
 public:
  constexpr explicit HipFunction(const char* name) : name_(name) {}

  template <class... Arguments>
  int operator()(Arguments... arguments) {
    if (!address_.load(std::memory_order_acquire)) {
      address_ = real_function(name_, "libamdhip64");
      if (!address_) return hip::shared_object_symbol_not_found;
      mark_attached(trace::Api::hip);
    }
    ++hip_call_depth;
    const int status = reinterpret_cast<int (*)(Arguments...)>(address_.load())(arguments...);
    --hip_call_depth;
    return status;
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

/// The current device's index plus one, for `Allocation::owner`. 0 if it is unknown.
std::uint64_t current_hip_owner() {
  static constinit HipFunction get_device("hipGetDevice");
  int device = 0;
  return get_device(&device) == 0 ? device + 1U : 0;
}

bool should_record(int status) { return status == 0 && hip_call_depth == 0; }

int after_allocating(int status, void* const* pointer, std::size_t bytes,
                     HandleKind kind = HandleKind::pointer) {
  const bool has_allocated = should_record(status) && *pointer;
  if (!has_allocated && (status != hip::out_of_memory || hip_call_depth > 0)) return status;
  const std::uint64_t owner = current_hip_owner();
  const trace::Device device{false, static_cast<std::uint8_t>(owner > 0 ? owner - 1 : 0)};
  if (has_allocated) {
    // Unlike CUDA's, a device reset frees the device's pools too. Physical memory outlives a reset.
    const std::uint64_t freed_with = kind == HandleKind::physical_handle ? 0 : owner;
    record_allocation(trace::Api::hip, {key_of(kind, *pointer), bytes, freed_with, false, device});
  } else {
    record_failure({clamped_size(bytes), device});
  }
  return status;
}

/// Under stream capture, the call only adds a node to a graph. The null stream is never captured.
int after_allocating_in(void* stream, int status, void* const* pointer, std::size_t bytes) {
  static constinit HipFunction is_capturing("hipStreamIsCapturing");
  int capture = 0;
  if (should_record(status) && stream && is_capturing(stream, &capture) == 0 &&
      capture == hip::capture_active) {
    record_graph_allocation(reinterpret_cast<std::uint64_t>(*pointer));
    return status;
  }
  return after_allocating(status, pointer, bytes);
}

int after_creating_array(int status, void* const* array) {
  if (should_record(status)) record_array_allocation(*array, current_hip_owner());
  return status;
}

int free_hip_array(HipFunction& real, void* array) {
  if (hip_call_depth == 0) record_release(key_of(HandleKind::array, array));
  return real(array);
}

template <class... More>
int free_hip_pointer(HipFunction& real, void* pointer, More... more) {
  const Allocation known =
      hip_call_depth == 0 ? record_release(key_of(HandleKind::pointer, pointer)) : Allocation{};
  const int status = real(pointer, more...);
  if (status != 0) undo_release(known);
  return status;
}

}  // namespace

// Declared with the types that the tests check, so that the definitions must match them.
HIWATER_EXPORT hip::Malloc hipMalloc;
HIWATER_EXPORT hip::MallocWithFlags hipMallocManaged;
HIWATER_EXPORT hip::MallocWithFlags hipExtMallocWithFlags;
HIWATER_EXPORT hip::MallocAsync hipMallocAsync;
HIWATER_EXPORT hip::MallocFromPoolAsync hipMallocFromPoolAsync;
HIWATER_EXPORT hip::MallocPitch hipMallocPitch;
HIWATER_EXPORT hip::MemAllocPitch hipMemAllocPitch;
HIWATER_EXPORT hip::Malloc3D hipMalloc3D;
HIWATER_EXPORT hip::Free hipFree;
HIWATER_EXPORT hip::FreeAsync hipFreeAsync;
HIWATER_EXPORT hip::MemCreate hipMemCreate;
HIWATER_EXPORT hip::MemRetain hipMemRetainAllocationHandle;
HIWATER_EXPORT hip::Free hipMemRelease;
HIWATER_EXPORT hip::MemMap hipMemMap;
HIWATER_EXPORT hip::MemUnmap hipMemUnmap;
HIWATER_EXPORT hip::MallocArray hipMallocArray;
HIWATER_EXPORT hip::Malloc3DArray hipMalloc3DArray;
HIWATER_EXPORT hip::MallocMipmappedArray hipMallocMipmappedArray;
HIWATER_EXPORT hip::ArrayCreate hipArrayCreate;
HIWATER_EXPORT hip::ArrayCreate hipArray3DCreate;
HIWATER_EXPORT hip::MipmappedArrayCreate hipMipmappedArrayCreate;
HIWATER_EXPORT hip::Free hipFreeArray;
HIWATER_EXPORT hip::Free hipArrayDestroy;
HIWATER_EXPORT hip::Free hipFreeMipmappedArray;
HIWATER_EXPORT hip::Free hipMipmappedArrayDestroy;
HIWATER_EXPORT hip::DeviceReset hipDeviceReset;

extern "C" {

int hipMalloc(void** pointer, std::size_t bytes) {
  static constinit HipFunction real(__func__);
  return after_allocating(real(pointer, bytes), pointer, bytes);
}

int hipMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  static constinit HipFunction real(__func__);
  return after_allocating(real(pointer, bytes, flags), pointer, bytes);
}

int hipExtMallocWithFlags(void** pointer, std::size_t bytes, unsigned flags) {
  static constinit HipFunction real(__func__);
  return after_allocating(real(pointer, bytes, flags), pointer, bytes);
}

int hipMallocAsync(void** pointer, std::size_t bytes, void* stream) {
  static constinit HipFunction real(__func__);
  return after_allocating_in(stream, real(pointer, bytes, stream), pointer, bytes);
}

int hipMallocFromPoolAsync(void** pointer, std::size_t bytes, void* pool, void* stream) {
  static constinit HipFunction real(__func__);
  return after_allocating_in(stream, real(pointer, bytes, pool, stream), pointer, bytes);
}

int hipMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  static constinit HipFunction real(__func__);
  const int status = real(pointer, pitch, width, height);
  return after_allocating(status, pointer, (status == 0 ? *pitch : width) * height);
}

int hipMemAllocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height,
                     unsigned element) {
  static constinit HipFunction real(__func__);
  const int status = real(pointer, pitch, width, height, element);
  return after_allocating(status, pointer, (status == 0 ? *pitch : width) * height);
}

int hipMalloc3D(hip::PitchedPointer* block, hip::Extent extent) {
  static constinit HipFunction real(__func__);
  const int status = real(block, extent);
  if (!block) return status;
  const std::size_t row_bytes = status == 0 ? block->pitch : extent.width;
  return after_allocating(status, &block->pointer, row_bytes * extent.height * extent.depth);
}

int hipFree(void* pointer) {
  static constinit HipFunction real(__func__);
  return free_hip_pointer(real, pointer);
}

int hipFreeAsync(void* pointer, void* stream) {
  static constinit HipFunction real(__func__);
  return free_hip_pointer(real, pointer, stream);
}

int hipMemCreate(void** handle, std::size_t bytes, const void* kind, unsigned long long flags) {
  static constinit HipFunction real(__func__);
  return after_allocating(real(handle, bytes, kind, flags), handle, bytes,
                          HandleKind::physical_handle);
}

int hipMemRetainAllocationHandle(void** handle, void* address) {
  static constinit HipFunction real(__func__);
  const int status = real(handle, address);
  if (should_record(status)) record_retain(key_of(HandleKind::physical_handle, *handle));
  return status;
}

int hipMemRelease(void* pointer) {
  static constinit HipFunction real(__func__);
  if (hip_call_depth == 0) record_release(key_of(HandleKind::physical_handle, pointer));
  return real(pointer);
}

int hipMemMap(void* address, std::size_t bytes, std::size_t offset, void* handle,
              unsigned long long flags) {
  static constinit HipFunction real(__func__);
  const int status = real(address, bytes, offset, handle, flags);
  if (should_record(status))
    record_map(reinterpret_cast<std::uint64_t>(address),
               key_of(HandleKind::physical_handle, handle), bytes);
  return status;
}

int hipMemUnmap(void* address, std::size_t bytes) {
  static constinit HipFunction real(__func__);
  if (hip_call_depth == 0) record_unmap(reinterpret_cast<std::uint64_t>(address), bytes);
  return real(address, bytes);
}

int hipMallocArray(void** array, const void* format, std::size_t width, std::size_t height,
                   unsigned flags) {
  static constinit HipFunction real(__func__);
  return after_creating_array(real(array, format, width, height, flags), array);
}

int hipMalloc3DArray(void** array, const void* format, hip::Extent extent, unsigned flags) {
  static constinit HipFunction real(__func__);
  return after_creating_array(real(array, format, extent, flags), array);
}

int hipMallocMipmappedArray(void** array, const void* format, hip::Extent extent, unsigned levels,
                            unsigned flags) {
  static constinit HipFunction real(__func__);
  return after_creating_array(real(array, format, extent, levels, flags), array);
}

int hipArrayCreate(void** array, const void* description) {
  static constinit HipFunction real(__func__);
  return after_creating_array(real(array, description), array);
}

int hipArray3DCreate(void** array, const void* description) {
  static constinit HipFunction real(__func__);
  return after_creating_array(real(array, description), array);
}

int hipMipmappedArrayCreate(void** array, void* description, unsigned levels) {
  static constinit HipFunction real(__func__);
  return after_creating_array(real(array, description, levels), array);
}

int hipFreeArray(void* array) {
  static constinit HipFunction real(__func__);
  return free_hip_array(real, array);
}

int hipArrayDestroy(void* array) {
  static constinit HipFunction real(__func__);
  return free_hip_array(real, array);
}

int hipFreeMipmappedArray(void* array) {
  static constinit HipFunction real(__func__);
  return free_hip_array(real, array);
}

int hipMipmappedArrayDestroy(void* array) {
  static constinit HipFunction real(__func__);
  return free_hip_array(real, array);
}

int hipDeviceReset() {
  static constinit HipFunction real(__func__);
  const int status = real();
  if (should_record(status)) record_owner_destruction(current_hip_owner());
  return status;
}

}  // extern "C"
}  // namespace hiwater::inject
