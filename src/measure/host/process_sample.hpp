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
  bool forked_without_exec =
      false;  ///< It has not called exec, so it may share its parent's pages.
  ProcessMemory memory;
  std::optional<Bytes> faulted = 0;  ///< Page faults so far, times the page size.
  std::int64_t stack_address = 0;
  Bytes open_files = 0;     ///< The size of the memfds and tmpfs files that it holds open.
  Bytes first_to_open = 0;  ///< The part of `open_files` that no earlier process holds.

  // Set only if a page-table scan (smaps_rollup, pagemap) has run since the previous tick.
  std::optional<AnonymousShare> anonymous_share;
  std::optional<MappedShare> mapped_share;
};

struct TreeSample {
  std::vector<ProcessSample> processes;  ///< Parents first.
  bool after_anonymous_scan = false;
  bool after_mapped_scan = false;

  /// Bytes faulted in by processes that exited since the previous tick, after their last sample.
  Bytes faulted_unseen = 0;
  int never_seen = 0;  ///< New pids on the machine that were not found in the tree.
};

}  // namespace hiwater
