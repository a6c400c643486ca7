#pragma once

#include <sys/types.h>

#include "protocol/host_layout.hpp"
#include "trace/host/snapshot.hpp"

namespace hiwater {

/// Pages that a family of forks has in common count for its eldest.
enum class Kin { alone, eldest, fork };

/// What a process holds outside its blocks, as far as its mappings tell what it is.
struct Regions {
  Shares anonymous;    ///< Stacks, static data, and the used parts of reservations.
  Shares relocated;    ///< Pages of files that the loader wrote to, and then made read-only.
  MappedShares files;  ///< Those that no line has mapped, such as libraries.

  Shares private_pages() const {
    Shares all = anonymous;
    add_to(all, relocated);
    return all;
  }
};

struct RegionsWanted {
  pid_t pid;
  Kin kin;
  bool with_files;  ///< Those take most of the time. Without them, they stay as they were.
  const std::string& trace_folder;
};

void read_regions(const RegionsWanted& wanted, std::vector<trace::Block> blocks, Labels& labels,
                  Regions& regions);

}  // namespace hiwater
