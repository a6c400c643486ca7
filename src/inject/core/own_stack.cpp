#include "inject/core/own_stack.hpp"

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

struct PoolSlot {
  std::atomic<bool> is_taken;
  char* bottom;  // Mapped at its first use, and kept.
};

// A fork never gets back the stacks that other threads had. They cost it only address space.
constinit std::array<PoolSlot, 8192> stack_pool{};

constinit thread_local bool is_on_own_stack = false;

/// By the system call, so that no hook of `mmap` takes it for the program's.
char* map_stack() {
  const std::size_t guard = ::getpagesize();
  const long start = ::syscall(SYS_mmap, nullptr, guard + pooled_stack_bytes, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == -1) return nullptr;
  // After `mlockall`, it would be resident and use up `ulimit -l`.
  ::munlock(reinterpret_cast<void*>(start), guard + pooled_stack_bytes);
  char* bottom = reinterpret_cast<char*>(start) + guard;
  if (::mprotect(bottom, pooled_stack_bytes, PROT_READ | PROT_WRITE) == 0) return bottom;
  ::syscall(SYS_munmap, start, guard + pooled_stack_bytes);
  return nullptr;
}

}  // namespace

PooledStack PooledStack::take() {
  for (std::size_t slot = 0; slot < stack_pool.size(); ++slot) {
    PoolSlot& own = stack_pool[slot];
    if (own.is_taken.load(std::memory_order_relaxed) || own.is_taken.exchange(true)) continue;
    if (!own.bottom) own.bottom = map_stack();
    const PooledStack stack{own.bottom, slot};
    if (!stack.bottom) own.is_taken = false;
    return stack;
  }
  return {};
}

void PooledStack::give_back() const {
  if (bottom) stack_pool[slot].is_taken = false;
}

bool call_on_own_stack(void (*function)(void*), void* argument) {
  if (is_on_own_stack) {
    function(argument);
    return true;
  }
  const PooledStack stack = PooledStack::take();
  if (!stack.bottom) return false;
  // By the system call, since glibc's function would leave the sampling signal unblocked.
  const std::uint64_t all_signals = UINT64_MAX;
  std::uint64_t blocked_before = 0;
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &blocked_before, sizeof all_signals);
  is_on_own_stack = true;
  hiwater_call_on(argument, function, stack.top());
  is_on_own_stack = false;
  stack.give_back();
  ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked_before, nullptr, sizeof all_signals);
  return true;
}

}  // namespace hiwater::inject
