// A signal handler may interrupt one of our hooks and leave it by `siglongjmp`, as C programs do
// for a time-out. No destructor runs then, so the thread would count as inside the profiler for
// ever, and record nothing more. These hooks clean up first.

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/host/profiler.hpp"

namespace hiwater::inject {
namespace {

[[noreturn]] void long_jump(Next<void(void*, int)>& next, void* target, int value) {
  if (!Guard::has_stopped()) abandon_interrupted_hook();
  next(target, value);
  __builtin_unreachable();
}

}  // namespace

// <setjmp.h> redirects these names to each other, so each is given as an assembler name.
#define HIWATER_HOOK_LONG_JUMP(hook, name)                     \
  HIWATER_EXPORT void hook(void* target, int value) asm(name); \
  void hook(void* target, int value) {                         \
    static constinit Next<void(void*, int)> next(name);        \
    long_jump(next, target, value);                            \
  }

HIWATER_HOOK_LONG_JUMP(longjmp_hook, "longjmp")
HIWATER_HOOK_LONG_JUMP(bsd_longjmp_hook, "_longjmp")
HIWATER_HOOK_LONG_JUMP(siglongjmp_hook, "siglongjmp")
HIWATER_HOOK_LONG_JUMP(fortified_longjmp_hook, "__longjmp_chk")

}  // namespace hiwater::inject
