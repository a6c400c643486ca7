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

/// Filling such a file with `write` leaves no trace in the process's own counters, but does in the
/// machine's.
class SharedMemoryWatch {
 public:
  /// Whether the machine's shared memory has moved since this was last true.
  bool has_moved();

  /// As of the last time that it had.
  Bytes level() const { return level_.value_or(0); }

 private:
  KernelFile meminfo_{"/proc/meminfo"};
  std::optional<Bytes> level_;
};

}  // namespace hiwater
