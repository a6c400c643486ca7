#include "trace/seccomp_trial.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "protocol/seccomp_filters.hpp"

namespace hiwater {
namespace {

/// Each call gets -1 for all arguments, so it has no effect. The libraries cope with a call that
/// fails, so only a filter that kills matters. Calls that hiwater has already made are left out.
[[noreturn]] void try_system_calls() {
  const rlimit no_core_dump{};
  ::setrlimit(RLIMIT_CORE, &no_core_dump);
  std::signal(SIGSYS, SIG_DFL);
  constexpr long close_range = 436;
  for (const long call : std::initializer_list<long>{
           SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_sigaltstack, SYS_fallocate,
           SYS_madvise, SYS_mremap, SYS_getrusage, SYS_fstatfs, SYS_getcwd, SYS_gettid, SYS_munlock,
           SYS_process_vm_readv, close_range})
    ::syscall(call, -1L, -1L, -1L, -1L, -1L);
  ::_exit(0);
}

}  // namespace

std::optional<std::string> seccomp_marker_file() {
  const std::int64_t filters = trace::seccomp_filters_in(phases::ProcText("/proc/self/status"));
  if (filters == 0) return std::nullopt;
  // A raw clone sends no SIGCHLD and runs no fork handlers, since this may be the user's process.
  const auto child = static_cast<pid_t>(::syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (child == 0) try_system_calls();
  int status = -1;
  while (child > 0 && ::waitpid(child, &status, __WALL) < 0 && errno == EINTR) continue;
  if (status != 0) return std::nullopt;
  return trace::tested_filters_prefix + std::to_string(filters);
}

}  // namespace hiwater
