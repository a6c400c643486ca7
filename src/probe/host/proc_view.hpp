#pragma once

// Detects a /proc that is absent, incomplete or from another pid namespace.

#include <sys/types.h>

#include <optional>

namespace hiwater {

/// Differs from `getpid` if /proc belongs to an outer pid namespace, as after `unshare -pf`.
pid_t own_pid_in_proc();

/// Translates a pid in /proc into our own pid namespace, as `kill` needs.
std::optional<pid_t> pid_for_signals(pid_t in_proc);

enum class ProcQuality {
  whole,
  sizes_only,  ///< As in gVisor: no VmHWM, no fault counts, and no way to tell a shared page.
  absent,      ///< Not mounted, or of a namespace that we are not in.
};

ProcQuality proc_quality();

}  // namespace hiwater
