#pragma once

// What /proc says of one process.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/files/read_file.hpp"
#include "base/text/units.hpp"

namespace hiwater {

/// Resident memory, by the way in which it can be shared.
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

/// From `stat`: cheap, and enough to tell whether anything has happened.
struct ProcessState {
  std::string name;
  pid_t parent = 0;
  bool ended = false;        ///< A zombie with no thread left.
  bool only_forked = false;  ///< It has not called exec, so it may share its parent's pages.
  std::int64_t faults = 0;   ///< Always 0 where the kernel does not count them.
  std::int64_t faults_of_reaped = 0;  ///< Of the children that it has waited for.
  std::int64_t rough_resident_pages = 0;
  std::int64_t stack_address = 0;  ///< Each exec draws another. 0 if it is closed to us.
  double cpu_seconds = 0;          ///< With that of the children that it has waited for.
  bool ignores_sigchld = false;    ///< If so, the kernel discards the CPU time of its children.
};

/// From `status`.
struct ProcessMemory {
  Resident resident;
  Bytes high_water = 0;
  Bytes code = 0;             ///< The size of its program and libraries, resident or not.
  Bytes swapped_or_huge = 0;  ///< In swap or in hugetlbfs, neither of which counts as resident.

  bool operator==(const ProcessMemory&) const = default;
};

/// From `smaps_rollup`: a process's part of anonymous pages that it may share through a fork.
struct AnonymousShare {
  Bytes proportional = 0;  ///< Each page divided by the number of processes that map it.
  Bytes exclusive = 0;
  Bytes resident = 0;

  bool operator==(const AnonymousShare&) const = default;
};

/// A line such as "VmRSS:  12 kB".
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

  /// The kernel walks the page tables for this, at about 10 ms a GiB, and tells only those who may
  /// trace the process.
  std::optional<AnonymousShare> anonymous_share() const;

  /// What it, and the children that it has waited for, have passed to `write`. 0 if unknown.
  Bytes bytes_written() const;

  /// True of a vfork child and its parent.
  bool shares_address_space_with(Process& other);

 private:
  pid_t pid_;
  KernelFile stat_;
  KernelFile status_;
};

}  // namespace hiwater
