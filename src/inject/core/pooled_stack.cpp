#include "inject/core/pooled_stack.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

extern "C" [[gnu::visibility("hidden")]] void hiwater_call_on(void* argument,
                                                              void (*function)(void*), char* top);

#if defined(__x86_64__)
asm(R"(.pushsection .text
hiwater_call_on:
  push %rbp
  mov %rsp, %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  ret
.popsection)");
#elif defined(__aarch64__)
asm(R"(.pushsection .text
.balign 4
hiwater_call_on:
  stp x29, x30, [sp, -16]!
  mov x29, sp
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  ret
.popsection)");
#else
void hiwater_call_on(void* argument, void (*function)(void*), char* /*top*/) { function(argument); }
#endif

namespace hiwater::inject {
namespace {

struct StackPoolSlot {
  std::atomic<bool> is_taken;
  char* bottom;  // Mapped at its first use, and kept.
};

// In a fork, the stacks that other threads held stay taken. They cost only address space.
constinit std::array<StackPoolSlot, 8192> stack_pool{};

constinit thread_local bool is_on_pooled_stack = false;

/// Uses the raw system call, so that the `mmap` hook does not record the stack as the program's.
char* map_stack() {
  const std::size_t guard = ::getpagesize();
  const long start = ::syscall(SYS_mmap, nullptr, guard + pooled_stack_bytes, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == -1) return nullptr;
  // After `mlockall`, the stack would be resident and count against `ulimit -l`.
  ::munlock(reinterpret_cast<void*>(start), guard + pooled_stack_bytes);
  char* bottom = reinterpret_cast<char*>(start) + guard;
  if (::mprotect(bottom, pooled_stack_bytes, PROT_READ | PROT_WRITE) == 0) return bottom;
  ::syscall(SYS_munmap, start, guard + pooled_stack_bytes);
  return nullptr;
}

}  // namespace

PooledStack PooledStack::acquire() {
  for (std::size_t slot = 0; slot < stack_pool.size(); ++slot) {
    StackPoolSlot& candidate = stack_pool[slot];
    if (candidate.is_taken.load(std::memory_order_relaxed) || candidate.is_taken.exchange(true))
      continue;
    if (!candidate.bottom) candidate.bottom = map_stack();
    const PooledStack stack{candidate.bottom, slot};
    if (!stack.bottom) candidate.is_taken = false;
    return stack;
  }
  return {};
}

void PooledStack::release() const {
  if (bottom) stack_pool[slot].is_taken = false;
}

bool call_on_pooled_stack(void (*function)(void*), void* argument) {
  if (is_on_pooled_stack) {
    function(argument);
    return true;
  }
  const PooledStack stack = PooledStack::acquire();
  if (!stack.bottom) return false;
  // The raw system call, since glibc refuses to block signal 32, which the CPU sampler uses.
  const std::uint64_t all_signals = UINT64_MAX;
  std::uint64_t blocked_before = 0;
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &blocked_before, sizeof all_signals);
  is_on_pooled_stack = true;
  hiwater_call_on(argument, function, stack.top());
  is_on_pooled_stack = false;
  stack.release();
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked_before, nullptr, sizeof all_signals);
  return true;
}

}  // namespace hiwater::inject
