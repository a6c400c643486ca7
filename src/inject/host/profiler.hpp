#pragma once

// The host memory profiler, which the hooks call on their slow paths. Nothing here throws, prints
// or changes errno.

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/host/sampler.hpp"
#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// A `Guard` that is never entered under a memory checker. A sanitizer intercepts the libc
/// functions that we call, and is not always ready for that. Valgrind would report our memory
/// probes as the program's errors. Most of such a process's memory is the checker's anyway.
struct HostGuard : Guard {
  HostGuard() : Guard(Part::host, !has_memory_checker()) {}
};

inline constinit thread_local Sampler sampler;

void start_host_profiler();
void stop_host_profiler_for_sandbox();

/// Samples a block that the fast path did not skip, and tracks it if chosen. Returns `block`.
void* sample_allocation(void* block, std::size_t bytes, trace::Source source);

/// True under a memory rlimit or strict overcommit. Otherwise the kernel overcommits, and a lack of
/// memory ends in an OOM kill, not in a failed request.
bool small_requests_can_fail();

void after_failed_allocation(std::size_t bytes);

/// The `free` hook, under a name that no other library can interpose.
void free_block(void* block);

/// A block stays tracked until `free` or `realloc` has returned, since its pages are resident until
/// then, and that may be the peak. By that time another thread may have been given its address, so
/// the block is identified by the serial that the first call returns. That is 0 if it is not
/// tracked.
std::uint64_t before_release_of(void* block);
void after_release_of(void* block, std::uint64_t serial);

void after_mmap(void* start, std::size_t bytes, trace::Source source, std::uint64_t file);
/// Returns a tracked mapping that the range overlapped, or an empty block.
trace::Block before_munmap(void* start, std::size_t bytes);
/// For an `madvise` that gives pages back to the kernel.
void before_discard(std::size_t bytes);

/// A sample may have shown that Python is running its exit handlers. The caller holds a `Guard`.
void after_cpu_sample();

/// Before a `longjmp`, which may come from a signal handler that has interrupted a hook.
void abandon_interrupted_hook();

void on_process_exit();

}  // namespace hiwater::inject
