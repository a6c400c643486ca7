#pragma once

// Samples Python's objects where Python allocates them.
//
// CPython cuts its objects from large mappings: pymalloc's arenas for those of up to 512 bytes, or
// mimalloc's for all of them in a free-threaded build. Tracking those mappings would charge every
// object to the line that happened to open its arena. So the allocator is wrapped through
// `PyMem_SetAllocator`, its objects are sampled as `malloc`'s blocks are, and its arenas are left
// out. Python keeps its own allocator, so the peak stays as it is without the profiler.
//
// The wrapper is installed when Python maps its first arena. By then Python has chosen its
// allocator, and with PYTHONMALLOC=malloc there is no arena and no need for a wrapper.

#include <cstddef>

namespace hiwater::inject {

enum class PythonArena {
  none,     ///< The mapping is not an arena.
  sampled,  ///< Its objects are sampled, so it must not be tracked itself.
  unseen,   ///< Another tool, such as tracemalloc, may have displaced the wrapper.
};

/// For a new private anonymous mapping that the code at `caller` asked for.
PythonArena note_possible_arena(std::size_t bytes, const void* caller);

/// Gives Python its own allocator back, so that a process that has profiled itself is not slowed.
void unwrap_python_allocator();

}  // namespace hiwater::inject
