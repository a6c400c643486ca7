#pragma once

#include "trace/lines/shares.hpp"

namespace hiwater {

inline bool is_heap(const Holder& holder) {
  return holder.kind == RowKind::allocated || holder.kind == RowKind::freed;
}

/// The shares of each mapped file or shared-memory object, by an id that all processes agree on.
using MappedShares = std::map<std::uint64_t, Shares>;

/// The process tree's resident memory, by holder, at `seconds` after the start of the run.
struct Snapshot {
  double seconds = 0;
  Shares shares;
};

}  // namespace hiwater
