#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/files/read_file.hpp"

namespace hiwater {

/// Every process below `root`, parents before their children.
std::vector<pid_t> descendants_of(pid_t root);

/// Like `descendants_of`, but reads every process's `stat`, for kernels with no `children` files.
std::vector<pid_t> descendants_by_scan(pid_t root);

enum class Kinship {
  inside,
  outside,
  hidden,  ///< Not in /proc: the process has ended, or the pid is from another namespace.
};

/// Whether `pid` is `root` or below it.
Kinship kinship(pid_t pid, pid_t root);

/// Empty for a process that /proc does not show.
std::string process_name(pid_t pid);

/// The real user, if /proc shows the process.
std::optional<uid_t> user_of(pid_t pid);

/// Detects new processes on the machine with one read: of the last pid in /proc/loadavg.
class NewProcessWatch {
 public:
  /// Stays true for one more call, because a pid is assigned before its process appears in /proc.
  bool any_since_last_call();

  /// How many processes and threads started between the last two calls. 0 if unknown.
  int births() const { return births_; }

 private:
  KernelFile load_average_{"/proc/loadavg"};
  std::string last_pid_;
  bool moved_before_ = true;
  int births_ = 0;
};

}  // namespace hiwater
