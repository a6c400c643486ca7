#pragma once

// What the hooks report to, off their fast paths. Nothing here throws, prints or changes errno.

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/host/sampler.hpp"
#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// A sanitizer stands in for the libc that we would call, and is not always ready for that.
/// Valgrind would report our probes of memory as the program's errors. Most of such a process's
/// memory is the checker's anyway, so it is not instrumented.
struct HostGuard : Guard {
  HostGuard() : Guard(!has_memory_checker()) {}
};

inline constinit thread_local Sampler sampler;

/// For a block that the sampler has not let pass. Returns it.
void* consider(void* block, std::size_t bytes, trace::Source source);

/// Only under a limit: otherwise the kernel lends what it has not, and kills.
bool small_requests_can_fail();

void request_failed(std::size_t bytes);

/// Comes before the real call, after which another thread may be given the same address.
void freeing(void* block);

/// The hook of `free`, by a name that is always our own.
void free_block(void* block);

/// A block stays listed while `realloc` copies it, since that may be the peak. This returns its
/// serial, or 0, for `moved`.
std::uint64_t moving(void* block);
void moved(void* block, std::uint64_t serial);

void mapped(void* start, std::size_t bytes, trace::Source source, std::uint64_t file);
/// Returns a mapping that the range was part of, or an empty block.
trace::Block unmapping(void* start, std::size_t bytes);
void discarding(std::size_t bytes);

void exiting();

}  // namespace hiwater::inject
