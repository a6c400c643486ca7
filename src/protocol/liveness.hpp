#pragma once

// Tells whether a traced process is still running. The process holds an open file description (OFD)
// lock on one byte of a file. Unlike a pid, the lock ends at exec, and works across pid namespaces.
// Older gVisor has no OFD locks, so the pid is the fallback.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

namespace hiwater::trace {

struct Liveness {
  std::int32_t pid;
  bool holds_lock;
};

inline struct flock one_byte_lock(off_t offset) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

/// The lock lasts for as long as the file is open or mapped.
inline Liveness take_liveness_lock(int file, off_t offset) {
  struct flock lock = one_byte_lock(offset);
  return {::getpid(), ::fcntl(file, F_OFD_SETLK, &lock) == 0};
}

/// Errs towards true when the answer cannot be found.
inline bool is_running(int file, off_t offset, Liveness liveness) {
  struct flock lock = one_byte_lock(offset);
  if (liveness.holds_lock && ::fcntl(file, F_OFD_GETLK, &lock) == 0) return lock.l_type != F_UNLCK;
  return liveness.pid > 0 && (::kill(liveness.pid, 0) == 0 || errno != ESRCH);
}

}  // namespace hiwater::trace
