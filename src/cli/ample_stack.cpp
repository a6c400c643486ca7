#include "cli/ample_stack.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "base/text/units.hpp"

namespace hiwater {

void call_with_ample_stack(void (*function)()) {
  constexpr std::size_t ample_bytes = 8 * mib;
  rlimit limit{};
  if (::getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= ample_bytes / 4)
    return function();

  pthread_attr_t thread_defaults;
  ::pthread_attr_init(&thread_defaults);
  ::pthread_attr_setstacksize(&thread_defaults, ample_bytes);
  ::pthread_setattr_default_np(&thread_defaults);

  void* stack = ::mmap(nullptr, ample_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return function();
  ucontext_t context;
  ::getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_size = ample_bytes};
  context.uc_link = nullptr;
  ::makecontext(&context, function, 0);
  ::setcontext(&context);
}

}  // namespace hiwater
