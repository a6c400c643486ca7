#pragma once

#include <pthread.h>

#include <cerrno>

namespace hiwater::phases {

/// Preserves errno and disables thread cancellation around our system calls in the user's process.
class SyscallGuard {
 public:
  SyscallGuard() { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  SyscallGuard(const SyscallGuard&) = delete;
  SyscallGuard& operator=(const SyscallGuard&) = delete;
  ~SyscallGuard() {
    ::pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_before_;
  }

 private:
  int errno_before_ = errno;
  int cancel_state_ = 0;
};

}  // namespace hiwater::phases
