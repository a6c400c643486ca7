#include "inject/core/own_file.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "inject/core/modules.hpp"
#include "inject/core/own_stack.hpp"
#include "inject/core/sandbox.hpp"

namespace hiwater::inject {
namespace {

struct DescriptorWork {
  void (*function)(void*);
  void* argument;
  bool is_done = false;
};

/// That folder has a link for each thread, and two more.
bool has_other_threads() {
  struct stat tasks {};
  return ::stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

int work_with_an_empty_table(void* argument) {
  constexpr long close_range = 436;  // On every architecture, from Linux 5.9.
  constexpr long after_unsharing = 2;
  if (::syscall(close_range, 0L, long{UINT32_MAX}, after_unsharing) != 0) return 0;
  auto& work = *static_cast<DescriptorWork*>(argument);
  work.function(work.argument);
  work.is_done = true;
  return 0;
}

/// Only another thread can have a descriptor table of its own. This one is suspended while that
/// lives, so the other can borrow its thread-local storage. Debuggers are not told of it.
void work_in_a_brief_thread(DescriptorWork& work) {
  const PooledStack stack = PooledStack::take();
  if (!stack.bottom) return;
  ::clone(work_with_an_empty_table, stack.top(),
          CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
              CLONE_VFORK | CLONE_UNTRACED,
          &work);
  stack.give_back();
}

}  // namespace

bool call_with_own_descriptors(void (*function)(void*), void* argument) {
  return on_own_stack([&] {
    DescriptorWork work{function, argument};
    // A breakpoint would kill a thread that its debugger does not know, and Valgrind refuses one.
    if (!is_being_traced() && !has_memory_checker() && has_other_threads())
      work_in_a_brief_thread(work);
    if (!work.is_done) function(argument);
  });
}

Path beside_library(const char* name, std::uint64_t number) {
  constexpr std::ptrdiff_t room_for_the_name = 64;
  Path path{};
  const char* library = own_module().l_name;
  const char* slash = std::strrchr(library, '/');
  if (!slash || slash - library > std::ssize(path) - room_for_the_name) return path;
  char* end =
      ::stpcpy(static_cast<char*>(::mempcpy(path.data(), library, slash + 1 - library)), name);
  char* const first_digit = end;
  for (; number != 0; number /= 10) *end++ = static_cast<char>('0' + number % 10);
  std::reverse(first_digit, end);
  return path;
}

OwnFile::OwnFile(const char* path, int flags) : number_(::open(path, flags | O_CLOEXEC, 0600)) {}

OwnFile::~OwnFile() {
  if (number_ >= 0) ::close(number_);
}

char* OwnFile::map(std::size_t bytes) const {
  if (number_ < 0) return nullptr;
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, number_, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

int OwnFile::claim(std::size_t from, std::size_t to) const {
  if (number_ < 0) return errno;
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  if (to > limit.rlim_cur) return EFBIG;
  int error = EINTR;
  while (error == EINTR) error = ::posix_fallocate(number_, off_t(from), off_t(to - from));
  return error;
}

}  // namespace hiwater::inject
