// Starts and stops the parts of the injected library, which share one unwinder and one frame tree.
// HIWATER_HOOKS_GPU links in the GPU tracers and phases, and HIWATER_HOOKS_HOST the heap and CPU
// profilers.

#include "inject/core/guard.hpp"
#include "inject/core/sandbox.hpp"

#ifdef HIWATER_HOOKS_GPU
#include "inject/core/scoped_file.hpp"
#include "inject/gpu/shared_file.hpp"
#include "phases/file_access.hpp"
#include "phases/phases.hpp"
#endif
#ifdef HIWATER_HOOKS_HOST
#include "inject/host/profiler.hpp"
#endif

namespace hiwater::inject {
namespace {

[[gnu::constructor]] void start_library() {
#ifdef HIWATER_HOOKS_GPU
  check_for_a_sandbox();
  if (Guard::has_stopped()) phases::stop();
  phases::call_with_files = [](void (*function)(void*), void* argument) {
    const Guard guard(Guard::Part::gpu);
    if (!Guard::has_stopped()) call_with_private_descriptors(function, argument);
  };
#endif
#ifdef HIWATER_HOOKS_HOST
  start_host_profiler();
#endif
}

}  // namespace

void before_seccomp_filter() {
#ifdef HIWATER_HOOKS_HOST
  stop_host_profiler_for_sandbox();
#endif
#ifdef HIWATER_HOOKS_GPU
  phases::stop();
  sandboxed_header();
#endif
}

#ifndef HIWATER_HOOKS_HOST
/// Only the CPU profiler uses a signal.
void before_signal_call(long /*number*/, long /*first*/, long /*second*/) {}
#endif

}  // namespace hiwater::inject
