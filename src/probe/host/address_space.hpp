#pragma once

// Reads /proc/PID/maps, which needs permission to ptrace the process.

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "probe/host/memory_files.hpp"

namespace hiwater {

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  bool is_readable = false;
  bool is_writable = false;
  FileId file;
  std::string name;  ///< A path, something like "[heap]", or nothing.

  /// False for device files, whose offsets need not identify pages. /dev/shm and /dev/zero count.
  bool is_file_backed() const;
};

/// `pid`, or another of its threads if the main thread has exited and so shows no memory in /proc.
pid_t living_thread_of(pid_t pid);

/// Sorted by address. Empty if /proc/PID/maps cannot be read.
std::vector<Mapping> mappings_of(pid_t pid);

/// For a line such as "7f00-7f10 r-xp 00001000 fe:01 1234    /lib/libc.so.6".
Mapping parse_maps_line(std::string_view line);

}  // namespace hiwater
