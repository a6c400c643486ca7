#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/files/read_file.hpp"

namespace hiwater {

/// Every process below `root`, parents before their children.
std::vector<pid_t> descendants_of(pid_t root);

/// The same from every process's `stat`, for kernels that keep no `children` files.
std::vector<pid_t> descendants_by_scan(pid_t root);

enum class Kinship {
  inside,
  outside,
  hidden,  ///< /proc does not show it: it has ended, or the pid is from another namespace.
};

/// Whether `pid` is `root` or below it.
Kinship kinship(pid_t pid, pid_t root);

/// Empty for a process that /proc does not show.
std::string process_name(pid_t pid);

/// The real user, if /proc shows the process.
std::optional<uid_t> user_of(pid_t pid);

/// Tells, for one read, whether any process can have started on this machine.
class BirthWatch {
 public:
  /// Stays true for one more call, as a pid is handed out before its process is listed.
  bool any_since_last_call();

  /// The processes and threads that the last call found to have started. 0 if it cannot tell.
  int births() const { return births_; }

 private:
  KernelFile load_average_{"/proc/loadavg"};
  std::string last_pid_;
  bool moved_before_ = true;
  int births_ = 0;
};

}  // namespace hiwater
