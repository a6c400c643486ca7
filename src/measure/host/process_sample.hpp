#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/host/mapped_pages.hpp"
#include "probe/host/process.hpp"

namespace hiwater {

/// One live process at one tick. A vfork child is left out, as it uses its parent's memory.
struct ProcessSample {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  /// It has not called exec, so it may share its parent's pages.
  bool forked_without_exec = false;
  ProcessMemory memory;
  /// Page faults so far, times the page size. Empty if /proc does not count faults.
  std::optional<Bytes> faulted = 0;
  std::int64_t stack_address = 0;  ///< ASLR changes it at each exec. 0 if it cannot be read.
  Bytes open_files = 0;     ///< The size of the memfds and /dev/shm files that it holds open.
  Bytes first_to_open = 0;  ///< The part of `open_files` that no earlier process holds.

  // Set only if a page-table scan (smaps_rollup, pagemap) has run since the previous tick.
  std::optional<AnonymousShare> anonymous_share;  ///< Its anonymous PSS and private pages.
  std::optional<MappedShare> mapped_share;        ///< The mapped pages that no earlier process has.
};

struct TreeSample {
  std::vector<ProcessSample> processes;  ///< Parents first.
  bool after_anonymous_scan = false;
  bool after_mapped_scan = false;

  /// Bytes faulted in by processes that exited since the previous tick, after their last sample.
  Bytes faulted_unseen = 0;
  /// New pids on the machine that were not found in the tree: an estimate of the children that
  /// exited before they were sampled.
  int never_seen = 0;
};

}  // namespace hiwater
