#pragma once

// Reads a block file: the table of live sampled allocations and mappings that each instrumented
// process keeps in a mapped file (protocol/host_layout.hpp).

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "protocol/host_layout.hpp"

namespace hiwater {

struct BlockFile {
  trace::BlocksHeader header;
  std::vector<trace::Block> slots;  ///< Corrupt entries are marked free (address 0).
  bool is_in_use;                   ///< The process has neither ended nor called exec.
};

std::optional<BlockFile> read_block_file(const std::string& path);

/// Writes the process's last sampled RSS to the header. The process requests a snapshot if it has
/// grown far beyond that.
void write_sampled_rss(const std::string& path, Bytes rss);

/// Removes the files of processes that have ended. A process locks its file just after creating it,
/// so a file must be found unlocked in two consecutive sweeps.
class BlockFileSweeper {
 public:
  void sweep(const std::string& folder);

 private:
  std::set<std::string> unused_;  // Unlocked at the last sweep.
};

}  // namespace hiwater
