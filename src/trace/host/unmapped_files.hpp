#pragma once

// Shared memory stays resident while a process holds its file open, even if nobody has it mapped.
// So it is with the batches that wait in a DataLoader's queue. They go to the line that last mapped
// them.

#include <map>
#include <vector>

#include "protocol/host_layout.hpp"
#include "trace/host/snapshot.hpp"

namespace hiwater {

class UnmappedFiles {
 public:
  /// Notes who has mapped the process's shared memory, from the slots of its block file.
  void update(const trace::BlocksHeader& header, const std::vector<trace::Block>& slots);

  /// Adds the files that the process holds open, and that `mapped` does not have.
  void add_open_files(MappedShares& mapped, pid_t pid);

 private:
  std::map<std::uint64_t, trace::Offset> stacks_;  // By the file's id.
};

}  // namespace hiwater
