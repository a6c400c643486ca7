#pragma once

// What /proc says of one process.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/read_file.hpp"
#include "base/units.hpp"

namespace hiwater {

/// Resident memory, by the way in which it can be shared.
struct Resident {
  Bytes anonymous = 0;  ///< Shared only through fork.
  Bytes file = 0;
  Bytes shared = 0;  ///< tmpfs, System V and shared anonymous mappings.

  Bytes total() const { return anonymous + file + shared; }
  bool operator==(const Resident&) const = default;
};

/// From `stat`: cheap, and enough to tell whether anything has happened.
struct ProcessState {
  std::string name;
  pid_t parent = 0;
  bool ended = false;        ///< A zombie with no thread left.
  bool only_forked = false;  ///< It has not called exec, so it may share its parent's pages.
  int threads = 0;
  std::int64_t faults = 0;
  std::int64_t rough_resident_pages = 0;
  double cpu_seconds = 0;  ///< With that of the children that it has waited for.
};

/// From `status`.
struct ProcessMemory {
  Resident resident;
  Bytes high_water = 0;

  bool operator==(const ProcessMemory&) const = default;
};

std::optional<ProcessState> parse_stat(std::string_view text);
std::optional<ProcessMemory> parse_status(std::string_view text);
std::optional<Resident> parse_smaps_rollup(std::string_view text);

/// Each reading is empty once the process has gone.
class Process {
 public:
  explicit Process(pid_t pid);

  pid_t pid() const { return pid_; }
  std::optional<ProcessState> state();
  std::optional<ProcessMemory> memory();

  /// Each page divided by the number of processes that map it. The kernel walks the page tables
  /// for this, at about 10 ms a GiB, and tells only those who may trace the process.
  /// The share is as of the `earlier` reading: what was taken or freed since is left out of it.
  std::optional<Resident> proportional_share(const Resident& earlier) const;

  /// True of a vfork child and its parent.
  bool shares_address_space_with(Process& other);

 private:
  pid_t pid_;
  KernelFile stat_;
  KernelFile status_;
};

}  // namespace hiwater
