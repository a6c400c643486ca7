#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstddef>

namespace hiwater::inject {

/// Reads memory that another thread may free at any moment. The kernel makes the copy, so a bad
/// address gives an error and not a crash. What is read may still be stale or half written.
/// It is large, so make one only on a pooled stack.
class OtherThreadMemory {
 public:
  bool copy(const char* address, void* to, std::size_t bytes) const {
    const iovec local{to, bytes};
    const iovec remote{const_cast<char*>(address), bytes};
    return address && ::process_vm_readv(pid_, &local, 1, &remote, 1, 0) == ssize_t(bytes);
  }

  /// A copy that lasts until `drop_views`, or null if the bytes cannot be read.
  const char* view(const char* address, std::size_t bytes) {
    if (bytes > copies_.size() - used_bytes_) return nullptr;
    char* to = copies_.data() + used_bytes_;
    used_bytes_ += bytes;
    return copy(address, to, bytes) ? to : nullptr;
  }

  void drop_views() { used_bytes_ = 0; }

 private:
  pid_t pid_ = ::getpid();
  std::size_t used_bytes_ = 0;
  std::array<char, std::size_t{96} << 10U> copies_;  // Enough for the line table of a long script.
};

}  // namespace hiwater::inject
