#pragma once

#include "trace/lines/shares.hpp"

namespace hiwater {

inline bool is_heap(const Holder& holder) {
  return holder.kind == RowKind::allocated || holder.kind == RowKind::freed ||
         holder.kind == RowKind::unattributed;
}

/// The shares of each mapped file or shared-memory object, by an id that all processes agree on.
using MappedShares = std::map<std::uint64_t, Shares>;

/// The process tree's resident memory, by holder, at `seconds` after the start of the run.
struct Snapshot {
  double seconds = 0;
  Shares shares;
  bool is_exiting = false;           ///< The largest process has begun to exit.
  double freed_in_other_arenas = 0;  ///< See `Regions`.
};

/// A smaller form of a snapshot, for keeping many. Its cells are sorted by holder.
struct CompactSnapshot {
  struct Cell {
    Holder holder;
    float bytes;
    float requested;
    float variance;
  };

  double seconds = 0;
  std::vector<Cell> cells;
};

inline CompactSnapshot compact(const Snapshot& snapshot) {
  CompactSnapshot compacted{snapshot.seconds};
  compacted.cells.reserve(snapshot.shares.size());
  for (const auto& [holder, share] : snapshot.shares)
    compacted.cells.push_back(
        {holder, float(share.amount), float(share.requested), float(share.variance)});
  return compacted;
}

}  // namespace hiwater
