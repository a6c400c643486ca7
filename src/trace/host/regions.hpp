#pragma once

#include <sys/types.h>

#include "protocol/host_layout.hpp"
#include "trace/host/last_owners.hpp"
#include "trace/host/snapshot.hpp"

namespace hiwater {

/// A process's place in a family of forks. Pages that the family shares count for its root.
enum class ForkRole { alone, family_root, fork };

/// A process's resident memory outside its recorded allocations, classified from /proc/PID/maps.
struct Regions {
  Shares anonymous;    ///< Stacks, static data, and PROT_NONE mappings that were made writable.
  Shares relocated;    ///< RELRO: file pages that the loader wrote to, then made read-only.
  MappedShares files;  ///< Files that no recorded `mmap` call mapped, such as libraries.
  /// In mappings where no allocator has been seen to put a block, such as Go's heap.
  double unattributed = 0;
  /// In glibc's arenas for threads, leaving out the arena that has most.
  double freed_in_other_arenas = 0;

  Shares private_pages() const {
    Shares all = anonymous;
    add_to(all, relocated);
    return all;
  }
};

struct RegionsRequest {
  pid_t pid;
  ForkRole role;
  bool with_files;  ///< File mappings take most of the time. If false, they keep their values.
  const std::string&
      trace_folder;  ///< Files that are mapped from here count as the profiler's own.
  const LastOwners& last_owners;
};

void read_regions(const RegionsRequest& request, std::vector<trace::Block> blocks, Labels& labels,
                  Regions& regions);

}  // namespace hiwater
