#pragma once

// Our own declarations of HIP's allocation calls, which we interpose.
// tests/trace/hip_abi_test.cpp checks them against AMD's header.

#include <cstddef>

namespace hiwater::hip {

struct PitchedPointer {
  void* pointer;
  std::size_t pitch;
  std::size_t width;
  std::size_t height;
};

struct Extent {
  std::size_t width;
  std::size_t height;
  std::size_t depth;
};

constexpr int capture_active = 1;
constexpr int out_of_memory = 2;
constexpr int shared_object_symbol_not_found = 302;

using Malloc = int(void** pointer, std::size_t bytes);
using MallocWithFlags = int(void** pointer, std::size_t bytes, unsigned flags);
using MallocAsync = int(void** pointer, std::size_t bytes, void* stream);
using MallocFromPoolAsync = int(void** pointer, std::size_t bytes, void* pool, void* stream);
using MallocPitch = int(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height);
using MemAllocPitch = int(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height,
                          unsigned element);
using Malloc3D = int(PitchedPointer* block, Extent extent);
using Free = int(void* pointer);
using FreeAsync = int(void* pointer, void* stream);
using MemCreate = int(void** handle, std::size_t bytes, const void* kind, unsigned long long flags);
using MemRetain = int(void** handle, void* address);
using MemMap = int(void* address, std::size_t bytes, std::size_t offset, void* handle,
                   unsigned long long flags);
using MemUnmap = int(void* address, std::size_t bytes);
using MallocArray = int(void** array, const void* format, std::size_t width, std::size_t height,
                        unsigned flags);
using Malloc3DArray = int(void** array, const void* format, Extent extent, unsigned flags);
using MallocMipmappedArray = int(void** array, const void* format, Extent extent, unsigned levels,
                                 unsigned flags);
using ArrayCreate = int(void** array, const void* description);
using MipmappedArrayCreate = int(void** array, void* description, unsigned levels);
using DeviceReset = int();
using GetDevice = int(int* device);
using StreamIsCapturing = int(void* stream, int* status);

}  // namespace hiwater::hip
