#pragma once

// Samples Python's objects where Python allocates them.
//
// CPython cuts its objects from large mappings: pymalloc's arenas for those of up to 512 bytes, or
// mimalloc's for all of them, as in a free-threaded build. Tracking those mappings would charge
// every object to the line that happened to open its arena. So the allocator is wrapped through
// `PyMem_SetAllocator`, its objects are sampled as `malloc`'s blocks are, and its arenas are
// charged to no line. Python keeps its own allocator, so the peak stays as it is without the
// profiler.
//
// The wrapper is installed when Python maps its first arena. By then Python has chosen its
// allocator, and with PYTHONMALLOC=malloc there is no arena and no need for a wrapper.

#include <cstddef>

namespace hiwater::inject {

enum class PythonArena {
  none,         ///< The mapping is not an arena.
  of_mimalloc,  ///< Its objects are sampled, and it is not tracked itself.
  objects_sampled,
  objects_not_sampled,  ///< Another tool, such as tracemalloc, has wrapped the allocator.
};

/// For a new private anonymous mapping that the code at `caller` asked for. If it is an arena, this
/// wraps Python's allocator, unless that has been done.
PythonArena wrap_python_allocator_if_arena(std::size_t bytes, const void* caller);

/// The bytes that an object of that size takes in its arena.
std::size_t python_footprint_of(std::size_t bytes);

/// Gives Python its own allocator back, so that a process that has profiled itself is not slowed.
void unwrap_python_allocator();

}  // namespace hiwater::inject
