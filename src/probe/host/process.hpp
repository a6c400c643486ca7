#pragma once

// Reads one process's stat, status, smaps_rollup and io files in /proc.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/files/read_file.hpp"
#include "base/text/units.hpp"

namespace hiwater {

/// RSS, split by how the pages can be shared.
struct Resident {
  Bytes anonymous = 0;  ///< Shared only through fork.
  Bytes file = 0;
  Bytes shared = 0;  ///< tmpfs, System V and shared anonymous mappings.

  Bytes total() const { return anonymous + file + shared; }
  Resident& operator+=(const Resident& more) {
    return *this = {anonymous + more.anonymous, file + more.file, shared + more.shared};
  }
  bool operator==(const Resident&) const = default;
};

/// From /proc/PID/stat, which is cheap to read and shows whether the process has changed.
struct ProcessState {
  std::string name;
  pid_t parent = 0;
  bool ended = false;                ///< A zombie with no thread left.
  bool forked_without_exec = false;  ///< So it may share copy-on-write pages with its parent.
  std::int64_t faults = 0;  ///< Minor and major. Always 0 if the kernel does not count them.
  std::int64_t reaped_child_faults = 0;
  std::int64_t approximate_rss_pages = 0;
  std::int64_t stack_address = 0;         ///< Changes at each exec (ASLR). 0 without permission.
  double cpu_seconds = 0;                 ///< Includes reaped children.
  double seconds_from_boot_to_start = 0;  ///< Rounded up to a clock tick.
  bool ignores_sigchld = false;  ///< If so, the kernel discards the CPU time of its children.
};

/// From /proc/PID/status.
struct ProcessMemory {
  Resident resident;
  Bytes high_water = 0;       ///< VmHWM: the peak RSS.
  Bytes code = 0;             ///< VmExe + VmLib: mapped code, resident or not.
  Bytes swapped_or_huge = 0;  ///< In swap or in hugetlbfs, neither of which counts as resident.

  bool operator==(const ProcessMemory&) const = default;
};

/// From /proc/PID/smaps_rollup: the anonymous pages, which forks may share copy-on-write.
struct AnonymousShare {
  Bytes proportional = 0;  ///< PSS: each page divided by the number of processes that map it.
  Bytes exclusive = 0;     ///< Mapped by no other process.
  Bytes resident = 0;

  bool operator==(const AnonymousShare&) const = default;
};

/// Parses a line such as "VmRSS: 12 kB".
std::optional<Bytes> size_field(std::string_view text, std::string_view key);

std::optional<ProcessState> parse_stat(std::string_view text);
std::optional<ProcessMemory> parse_status(std::string_view text);
std::optional<AnonymousShare> parse_smaps_rollup(std::string_view text);

/// Each reading is empty once the process has gone.
class Process {
 public:
  explicit Process(pid_t pid);

  pid_t pid() const { return pid_; }
  std::optional<ProcessState> state();
  std::optional<ProcessMemory> memory();

  /// The kernel scans the page tables for this, at about 10 ms per GiB. It needs ptrace permission.
  std::optional<AnonymousShare> anonymous_share() const;

  /// The bytes that the process and its reaped children have passed to `write`. 0 if unknown.
  Bytes bytes_written() const;

  /// True of a vfork child and its parent.
  bool shares_address_space_with(Process& other);

 private:
  pid_t pid_;
  KernelFile stat_;
  KernelFile status_;
};

}  // namespace hiwater
