#include "inject/host/signal_stack.hpp"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "inject/core/pooled_stack.hpp"

namespace hiwater::inject {
namespace {

constinit thread_local PooledStack pooled_signal_stack;

stack_t current_signal_stack() {
  stack_t stack{.ss_flags = SS_DISABLE};
  ::syscall(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

}  // namespace

bool has_room_for_samples(const stack_t& stack) {
  constexpr unsigned long at_minsigstksz = 51;  // A signal frame's size. Older kernels lack it.
  constexpr std::size_t avx512_frame_bytes = 4096;
  const std::size_t frame_bytes = ::getauxval(at_minsigstksz);
  // SS_AUTODISARM lets a handler switch to other code, which then has no alternate stack.
  const bool is_plain = (stack.ss_flags & ~SS_ONSTACK) == 0;
  return is_plain && stack.ss_size >= 3 * (frame_bytes != 0 ? frame_bytes : avx512_frame_bytes);
}

bool provide_signal_stack() {
  if (const stack_t current = current_signal_stack(); (current.ss_flags & SS_DISABLE) == 0)
    return has_room_for_samples(current);
  if (!pooled_signal_stack.bottom) pooled_signal_stack = PooledStack::acquire();
  const stack_t ours{.ss_sp = pooled_signal_stack.bottom, .ss_size = pooled_stack_bytes};
  return pooled_signal_stack.bottom && ::syscall(SYS_sigaltstack, &ours, nullptr) == 0;
}

void release_signal_stack() {
  if (!pooled_signal_stack.bottom) return;
  const stack_t none{.ss_flags = SS_DISABLE};
  const bool is_installed = current_signal_stack().ss_sp == pooled_signal_stack.bottom;
  if (!is_installed || ::syscall(SYS_sigaltstack, &none, nullptr) == 0)
    std::exchange(pooled_signal_stack, {}).release();
}

}  // namespace hiwater::inject
