#pragma once

#include <sys/types.h>

#include <map>
#include <optional>

#include "base/files/read_file.hpp"
#include "base/text/units.hpp"

namespace hiwater {

/// A device and an inode.
using FileId = std::pair<dev_t, ino_t>;

/// The memfds and the files of /dev/shm that a process has open, with the memory in each.
std::map<FileId, Bytes> memory_files_of(pid_t pid);

/// Tells when to call `memory_files_of` again, by the machine's `Shmem` total. Filling a memfd or a
/// /dev/shm file with `write` changes none of the process's own counters, but does change `Shmem`.
class SharedMemoryWatch {
 public:
  /// Whether `Shmem` has changed by 256 KiB or more since this function last returned true.
  /// True on the first call.
  bool has_moved();

  /// `Shmem` when `has_moved` last returned true.
  Bytes level() const { return level_.value_or(0); }

 private:
  KernelFile meminfo_{"/proc/meminfo"};
  std::optional<Bytes> level_;
};

}  // namespace hiwater
