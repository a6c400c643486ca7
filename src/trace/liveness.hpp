#pragma once

// While a process lives, it holds a lock on the trace's byte at its entry's offset. Unlike a pid,
// that ends at exec, and means the same in every namespace. Older gVisor has no such locks.

#include <fcntl.h>

#include <cerrno>
#include <csignal>

#include "trace/layout.hpp"

namespace hiwater::trace {

inline struct flock byte_at(Offset entry) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = entry, .l_len = 1};
}

inline bool take_life_lock(int file, Offset entry) {
  struct flock alive = byte_at(entry);
  return ::fcntl(file, F_OFD_SETLK, &alive) == 0;
}

/// True if in doubt.
inline bool is_running(int file, Offset entry, const ProcessEntry& process) {
  struct flock alive = byte_at(entry);
  if (process.holds_lock && ::fcntl(file, F_OFD_GETLK, &alive) == 0) return alive.l_type != F_UNLCK;
  return process.pid > 0 && (::kill(process.pid, 0) == 0 || errno != ESRCH);
}

}  // namespace hiwater::trace
