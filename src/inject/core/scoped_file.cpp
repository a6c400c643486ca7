#include "inject/core/scoped_file.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "inject/core/modules.hpp"
#include "inject/core/pooled_stack.hpp"
#include "inject/core/sandbox.hpp"

namespace hiwater::inject {
namespace {

struct DescriptorWork {
  void (*function)(void*);
  void* argument;
  bool is_done = false;
};

/// The link count of /proc/self/task is the number of threads plus two.
bool has_other_threads() {
  struct stat tasks {};
  return ::stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

int run_with_empty_descriptor_table(void* argument) {
  constexpr long close_range = 436;  // On every architecture, from Linux 5.9.
  constexpr long unshare_first = 2;  // CLOSE_RANGE_UNSHARE.
  if (::syscall(close_range, 0L, long{UINT32_MAX}, unshare_first) != 0) return 0;
  auto& work = *static_cast<DescriptorWork*>(argument);
  work.function(work.argument);
  work.is_done = true;
  return 0;
}

/// Only another thread can have a separate descriptor table. CLONE_VFORK suspends the caller while
/// the helper runs, so the helper can borrow its thread-local storage. Debuggers are not told.
void run_in_helper_thread(DescriptorWork& work) {
  const PooledStack stack = PooledStack::acquire();
  if (!stack.bottom) return;
  ::clone(run_with_empty_descriptor_table, stack.top(),
          CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
              CLONE_VFORK | CLONE_UNTRACED,
          &work);
  stack.release();
}

}  // namespace

bool call_with_private_descriptors(void (*function)(void*), void* argument) {
  return on_pooled_stack([&] {
    DescriptorWork work{function, argument};
    // A breakpoint would kill a thread unknown to the debugger, and Valgrind rejects the clone.
    if (!is_ptraced() && !has_memory_checker() && has_other_threads()) run_in_helper_thread(work);
    if (!work.is_done) function(argument);
  });
}

Path beside_library(const char* name, std::uint64_t number) {
  constexpr std::ptrdiff_t max_name_bytes = 64;
  Path path{};
  const char* library = own_module().l_name;
  const char* slash = std::strrchr(library, '/');
  if (!slash || slash - library > std::ssize(path) - max_name_bytes) return path;
  char* end =
      ::stpcpy(static_cast<char*>(::mempcpy(path.data(), library, slash + 1 - library)), name);
  char* const first_digit = end;
  for (; number != 0; number /= 10) *end++ = static_cast<char>('0' + number % 10);
  std::reverse(first_digit, end);
  return path;
}

ScopedFile::ScopedFile(const char* path, int flags)
    : descriptor_(::open(path, flags | O_CLOEXEC, 0600)) {}

ScopedFile::~ScopedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

char* ScopedFile::map(std::size_t bytes) const {
  if (descriptor_ < 0) return nullptr;
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

int ScopedFile::reserve_space(std::size_t from, std::size_t to) const {
  if (descriptor_ < 0) return errno;
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  if (to > limit.rlim_cur) return EFBIG;
  int error = EINTR;
  while (error == EINTR) error = ::posix_fallocate(descriptor_, off_t(from), off_t(to - from));
  return error;
}

}  // namespace hiwater::inject
