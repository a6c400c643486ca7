#pragma once

// How hiwater tells its libraries that the seccomp filters which it runs under, such as a
// container's, allow their system calls. It makes an empty file that is named after the number of
// those filters. Filters can only be added, so a process with the same number has the same ones.

#include <linux/prctl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "phases/proc_text.hpp"

namespace hiwater::trace {

constexpr const char* tried_filters_prefix = "seccomp-filters-";

/// From the text of /proc/self/status. Kernels before 5.9 tell only the mode, which is 0 for none.
inline std::int64_t seccomp_filters_in(const phases::ProcText& status) {
  if (status.is_empty()) return std::max(::syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L), 0L);
  const std::int64_t count = status.number_after("\nSeccomp_filters:");
  return count != 0 ? count : status.number_after("\nSeccomp:");
}

}  // namespace hiwater::trace
