// Starts and stops the parts of the injected library. They share one unwinder, one frame tree and
// one re-entrancy guard. HIWATER_HOOKS_HOST adds the heap and CPU profilers to the GPU tracers.

#include "inject/core/guard.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/core/scoped_file.hpp"
#include "inject/gpu/shared_file.hpp"
#include "phases/file_access.hpp"
#include "phases/phases.hpp"

#ifdef HIWATER_HOOKS_HOST
#include "inject/host/profiler.hpp"
#endif

namespace hiwater::inject {
namespace {

[[gnu::constructor]] void start_library() {
  check_for_a_sandbox();
  if (Guard::has_stopped()) phases::stop();
  phases::call_with_files = [](void (*function)(void*), void* argument) {
    const Guard guard;
    if (!Guard::has_stopped()) call_with_private_descriptors(function, argument);
  };
#ifdef HIWATER_HOOKS_HOST
  start_host_profiler();
#endif
}

}  // namespace

void before_seccomp_filter() {
#ifdef HIWATER_HOOKS_HOST
  stop_host_profiler_for_sandbox();
#endif
  phases::stop();
  sandboxed_header();
}

#ifndef HIWATER_HOOKS_HOST
/// Only the CPU profiler uses a signal.
void before_signal_call(long /*number*/, long /*first*/, long /*second*/) {}
#endif

}  // namespace hiwater::inject
