#pragma once

// How hiwater tells the injected libraries that the seccomp filters it runs under, such as a
// container's, allow their system calls: it creates an empty file named after the number of
// filters. Filters can only be added, so a descendant with the same number has the same filters.

#include <linux/prctl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "phases/proc_text.hpp"

namespace hiwater::trace {

constexpr const char* tested_filters_prefix = "seccomp-filters-";

/// The number of filters, from /proc/self/status. Kernels before 5.9 report only the seccomp mode,
/// which is 0 for none.
inline std::int64_t seccomp_filters_in(const phases::ProcText& status) {
  if (status.is_empty()) return std::max(::syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L), 0L);
  const std::int64_t count = status.number_after("\nSeccomp_filters:");
  return count != 0 ? count : status.number_after("\nSeccomp:");
}

}  // namespace hiwater::trace
