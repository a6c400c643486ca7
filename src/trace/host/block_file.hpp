#pragma once

// hiwater's side of a process's file of blocks.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "protocol/host_layout.hpp"

namespace hiwater {

struct BlockFile {
  trace::BlocksHeader header;
  std::vector<trace::Block> slots;  ///< Those that make no sense are made free.
  bool is_in_use;
};

std::optional<BlockFile> read_block_file(const std::string& path);

void tell_resident_size(const std::string& path, Bytes seen);

/// Removes the files of processes that have ended.
class BlockFileSweeper {
 public:
  void sweep(const std::string& folder);

 private:
  std::set<std::string> unused_;  // At the last sweep. A new file looks so too, for a moment.
};

}  // namespace hiwater
