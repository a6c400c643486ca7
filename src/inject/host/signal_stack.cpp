#include "inject/host/signal_stack.hpp"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "inject/core/own_stack.hpp"

namespace hiwater::inject {
namespace {

constinit thread_local PooledStack signal_stack;

stack_t current_signal_stack() {
  stack_t stack{.ss_flags = SS_DISABLE};
  ::syscall(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

}  // namespace

bool has_room_for_samples(const stack_t& stack) {
  constexpr unsigned long signal_frame_bytes = 51;  // AT_MINSIGSTKSZ, which older kernels lack.
  constexpr std::size_t frame_with_avx512 = 4096;
  const std::size_t told = ::getauxval(signal_frame_bytes);
  // SS_AUTODISARM lets a handler switch to other code, which then has no alternate stack.
  const bool is_plain = (stack.ss_flags & ~SS_ONSTACK) == 0;
  return is_plain && stack.ss_size >= 3 * (told != 0 ? told : frame_with_avx512);
}

bool provide_signal_stack() {
  if (const stack_t present = current_signal_stack(); (present.ss_flags & SS_DISABLE) == 0)
    return has_room_for_samples(present);
  if (!signal_stack.bottom) signal_stack = PooledStack::take();
  const stack_t ours{.ss_sp = signal_stack.bottom, .ss_size = pooled_stack_bytes};
  return signal_stack.bottom && ::syscall(SYS_sigaltstack, &ours, nullptr) == 0;
}

void take_back_signal_stack() {
  if (!signal_stack.bottom) return;
  const stack_t none{.ss_flags = SS_DISABLE};
  const bool is_installed = current_signal_stack().ss_sp == signal_stack.bottom;
  if (!is_installed || ::syscall(SYS_sigaltstack, &none, nullptr) == 0)
    std::exchange(signal_stack, {}).give_back();
}

}  // namespace hiwater::inject
