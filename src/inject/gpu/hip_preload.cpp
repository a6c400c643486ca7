// HIP's runtime is always a shared library, so a preload sees its callers.

#include <atomic>

#include "inject/gpu/hip_abi.hpp"
#include "inject/gpu/real_function.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

/// Some of HIP's functions call others by their public names.
thread_local int call_depth = 0;

class Real {
 public:
  constexpr explicit Real(const char* name) : name_(name) {}

  template <class... Arguments>
  int operator()(Arguments... arguments) {
    if (!address_.load(std::memory_order_acquire)) {
      address_ = real_function(name_, "libamdhip64");
      if (!address_) return hip::shared_object_symbol_not_found;
      announce(trace::Api::hip);
    }
    ++call_depth;
    const int status = reinterpret_cast<int (*)(Arguments...)>(address_.load())(arguments...);
    --call_depth;
    return status;
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

std::uint64_t current_device() {
  static constinit Real get_device("hipGetDevice");
  int device = 0;
  return get_device(&device) == 0 ? device + 1U : 0;
}

bool counts(int status) { return status == 0 && call_depth == 0; }

/// A reset releases the device's pools too, unlike CUDA's. Physical memory outlives it.
enum class Freed { at_reset, by_hand };

int after_allocating(int status, void* const* pointer, std::size_t bytes, Freed freed,
                     Space space = Space::pointer) {
  const bool has_allocated = counts(status) && *pointer;
  if (!has_allocated && (status != hip::out_of_memory || call_depth > 0)) return status;
  const std::uint64_t owner = current_device();
  const trace::Device device{false, static_cast<std::uint8_t>(owner > 0 ? owner - 1 : 0)};
  if (has_allocated) {
    allocated(trace::Api::hip, {key_of(space, *pointer), bytes,
                                freed == Freed::at_reset ? owner : 0, false, device});
  } else {
    allocation_failed({clamped_size(bytes), device});
  }
  return status;
}

/// Under capture, such a call only adds a node to a graph. The null stream is never captured.
int after_allocating_in(void* stream, int status, void* const* pointer, std::size_t bytes) {
  static constinit Real is_capturing("hipStreamIsCapturing");
  int capture = 0;
  if (counts(status) && stream && is_capturing(stream, &capture) == 0 &&
      capture == hip::capture_active) {
    graph_allocated(reinterpret_cast<std::uint64_t>(*pointer));
    return status;
  }
  return after_allocating(status, pointer, bytes, Freed::at_reset);
}

int after_making_array(int status, void* const* array) {
  if (counts(status)) array_allocated(*array, current_device());
  return status;
}

int freeing_array(Real& real, void* array) {
  if (call_depth == 0) released(key_of(Space::array, array));
  return real(array);
}

template <class... More>
int freeing(Real& real, void* pointer, More... more) {
  const Allocation known =
      call_depth == 0 ? released(key_of(Space::pointer, pointer)) : Allocation{};
  const int status = real(pointer, more...);
  if (status != 0) unreleased(known);
  return status;
}

}  // namespace

// Declared from the types that the tests check, so that the definitions cannot drift from them.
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
  static constinit Real real(__func__);
  return after_allocating(real(pointer, bytes), pointer, bytes, Freed::at_reset);
}

int hipMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  static constinit Real real(__func__);
  return after_allocating(real(pointer, bytes, flags), pointer, bytes, Freed::at_reset);
}

int hipExtMallocWithFlags(void** pointer, std::size_t bytes, unsigned flags) {
  static constinit Real real(__func__);
  return after_allocating(real(pointer, bytes, flags), pointer, bytes, Freed::at_reset);
}

int hipMallocAsync(void** pointer, std::size_t bytes, void* stream) {
  static constinit Real real(__func__);
  return after_allocating_in(stream, real(pointer, bytes, stream), pointer, bytes);
}

int hipMallocFromPoolAsync(void** pointer, std::size_t bytes, void* pool, void* stream) {
  static constinit Real real(__func__);
  return after_allocating_in(stream, real(pointer, bytes, pool, stream), pointer, bytes);
}

int hipMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  static constinit Real real(__func__);
  const int status = real(pointer, pitch, width, height);
  return status != 0 ? status : after_allocating(0, pointer, *pitch * height, Freed::at_reset);
}

int hipMemAllocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height,
                     unsigned element) {
  static constinit Real real(__func__);
  const int status = real(pointer, pitch, width, height, element);
  return status != 0 ? status : after_allocating(0, pointer, *pitch * height, Freed::at_reset);
}

int hipMalloc3D(hip::PitchedPointer* block, hip::Extent extent) {
  static constinit Real real(__func__);
  const int status = real(block, extent);
  if (status != 0) return status;
  return after_allocating(0, &block->pointer, block->pitch * extent.height * extent.depth,
                          Freed::at_reset);
}

int hipFree(void* pointer) {
  static constinit Real real(__func__);
  return freeing(real, pointer);
}

int hipFreeAsync(void* pointer, void* stream) {
  static constinit Real real(__func__);
  return freeing(real, pointer, stream);
}

int hipMemCreate(void** handle, std::size_t bytes, const void* kind, unsigned long long flags) {
  static constinit Real real(__func__);
  return after_allocating(real(handle, bytes, kind, flags), handle, bytes, Freed::by_hand,
                          Space::physical_handle);
}

int hipMemRetainAllocationHandle(void** handle, void* address) {
  static constinit Real real(__func__);
  const int status = real(handle, address);
  if (counts(status)) retained(key_of(Space::physical_handle, *handle));
  return status;
}

int hipMemRelease(void* pointer) {
  static constinit Real real(__func__);
  if (call_depth == 0) released(key_of(Space::physical_handle, pointer));
  return real(pointer);
}

int hipMemMap(void* address, std::size_t bytes, std::size_t offset, void* handle,
              unsigned long long flags) {
  static constinit Real real(__func__);
  const int status = real(address, bytes, offset, handle, flags);
  if (counts(status))
    viewed(key_of(Space::mapping, address), key_of(Space::physical_handle, handle), bytes);
  return status;
}

int hipMemUnmap(void* address, std::size_t bytes) {
  static constinit Real real(__func__);
  if (call_depth == 0) unmapped(reinterpret_cast<std::uint64_t>(address), bytes);
  return real(address, bytes);
}

int hipMallocArray(void** array, const void* format, std::size_t width, std::size_t height,
                   unsigned flags) {
  static constinit Real real(__func__);
  return after_making_array(real(array, format, width, height, flags), array);
}

int hipMalloc3DArray(void** array, const void* format, hip::Extent extent, unsigned flags) {
  static constinit Real real(__func__);
  return after_making_array(real(array, format, extent, flags), array);
}

int hipMallocMipmappedArray(void** array, const void* format, hip::Extent extent, unsigned levels,
                            unsigned flags) {
  static constinit Real real(__func__);
  return after_making_array(real(array, format, extent, levels, flags), array);
}

int hipArrayCreate(void** array, const void* description) {
  static constinit Real real(__func__);
  return after_making_array(real(array, description), array);
}

int hipArray3DCreate(void** array, const void* description) {
  static constinit Real real(__func__);
  return after_making_array(real(array, description), array);
}

int hipMipmappedArrayCreate(void** array, void* description, unsigned levels) {
  static constinit Real real(__func__);
  return after_making_array(real(array, description, levels), array);
}

int hipFreeArray(void* array) {
  static constinit Real real(__func__);
  return freeing_array(real, array);
}

int hipArrayDestroy(void* array) {
  static constinit Real real(__func__);
  return freeing_array(real, array);
}

int hipFreeMipmappedArray(void* array) {
  static constinit Real real(__func__);
  return freeing_array(real, array);
}

int hipMipmappedArrayDestroy(void* array) {
  static constinit Real real(__func__);
  return freeing_array(real, array);
}

int hipDeviceReset() {
  static constinit Real real(__func__);
  const int status = real();
  if (counts(status)) owner_ended(current_device());
  return status;
}

}  // extern "C"
}  // namespace hiwater::inject
