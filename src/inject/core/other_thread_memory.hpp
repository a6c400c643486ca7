#pragma once

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstddef>

namespace hiwater::inject {

/// Reads memory that another thread may free at any moment. The kernel makes the copy, so a bad
/// address gives an error and not a crash. What is read may still be stale or half written.
class OtherThreadMemory {
 public:
  OtherThreadMemory() = default;
  OtherThreadMemory(const OtherThreadMemory&) = delete;
  OtherThreadMemory& operator=(const OtherThreadMemory&) = delete;
  ~OtherThreadMemory() {
    if (copies_ != MAP_FAILED) ::munmap(copies_, max_copied_bytes);
  }

  static bool skips_checks() { return false; }

  bool copy(const char* address, void* to, std::size_t bytes) const {
    const iovec local{to, bytes};
    const iovec remote{const_cast<char*>(address), bytes};
    return address && ::process_vm_readv(pid_, &local, 1, &remote, 1, 0) == ssize_t(bytes);
  }

  /// A copy that lasts until `drop_views`, or null if the bytes cannot be read.
  const char* view(const char* address, std::size_t bytes) {
    if (copies_ == MAP_FAILED)
      copies_ = ::mmap(nullptr, max_copied_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copies_ == MAP_FAILED || bytes > max_copied_bytes - used_bytes_) return nullptr;
    char* to = static_cast<char*>(copies_) + used_bytes_;
    used_bytes_ += bytes;
    return copy(address, to, bytes) ? to : nullptr;
  }

  void drop_views() { used_bytes_ = 0; }

 private:
  static constexpr std::size_t max_copied_bytes = std::size_t{512} << 10U;

  pid_t pid_ = ::getpid();
  void* copies_ = MAP_FAILED;
  std::size_t used_bytes_ = 0;
};

}  // namespace hiwater::inject
