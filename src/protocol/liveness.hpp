#pragma once

// While a process lives, it holds a lock on one byte of a file. Unlike a pid, that ends at exec,
// and means the same in every namespace. Older gVisor has no such locks.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

namespace hiwater::trace {

struct Life {
  std::int32_t pid;
  bool holds_lock;
};

inline struct flock byte_at(off_t place) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
}

/// The lock lasts for as long as the file is open or mapped.
inline Life take_life_lock(int file, off_t place) {
  struct flock alive = byte_at(place);
  return {::getpid(), ::fcntl(file, F_OFD_SETLK, &alive) == 0};
}

/// True if in doubt.
inline bool is_running(int file, off_t place, Life life) {
  struct flock alive = byte_at(place);
  if (life.holds_lock && ::fcntl(file, F_OFD_GETLK, &alive) == 0) return alive.l_type != F_UNLCK;
  return life.pid > 0 && (::kill(life.pid, 0) == 0 || errno != ESRCH);
}

}  // namespace hiwater::trace
