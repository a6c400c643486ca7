#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/host/mapped_pages.hpp"
#include "probe/host/process.hpp"

namespace hiwater {

/// One live process at one tick. A vfork child is left out, as its memory is its parent's.
struct ProcessSample {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  bool only_forked = false;
  ProcessMemory memory;
  std::optional<Bytes> faulted = 0;  ///< Its faults so far, times the page size.
  std::int64_t stack_address = 0;
  Bytes open_files = 0;     ///< The memory files that it holds open.
  Bytes first_to_open = 0;  ///< Of those, the ones that no earlier process holds.

  // From passes over the page tables, made since the previous tick.
  std::optional<AnonymousShare> anonymous_share;
  std::optional<MappedShare> mapped_share;
};

struct TreeSample {
  std::vector<ProcessSample> processes;  ///< Parents first.
  bool after_anonymous_pass = false;
  bool after_mapped_pass = false;

  /// What processes faulted in after we last saw them, or were never seen to, and how many they
  /// were.
  Bytes faulted_unseen = 0;
  int never_seen = 0;
};

}  // namespace hiwater
