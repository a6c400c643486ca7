#pragma once

#include <functional>
#include <map>
#include <set>

#include "trace/gpu/trace_file.hpp"
#include "trace/lines/shares.hpp"
#include "trace/suppressions.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {

/// Attributes GPU memory to stacks at each peak or failure that the trace saved. For a pool that
/// reports its blocks, those blocks and the pool's free space replace the pool's own allocations.
class TracedMemory {
 public:
  TracedMemory(const Trace& trace, StackReader& stacks, const Suppressions& suppressions);

  using Filter = std::function<bool(const TracedStack&, trace::Pool)>;

  /// Each holder's label names its device.
  Shares at(trace::SnapshotKind moment, const Filter& is_wanted = {});

  /// Empty for memory that a reporting pool reserved, since the pool's blocks are counted instead.
  std::optional<Holder> holder_of(const trace::StackKey& key);

  /// The pool, if any, that made a GPU API allocation, recognised from the stack.
  trace::Pool pool_of(trace::Offset stack);

  /// The pool that the memory belongs to. The tracer has identified the pools that report blocks.
  trace::Pool pool_of(const trace::StackKey& key);

  /// Whether some pool has reported a block.
  bool has_blocks() const { return has_blocks_; }

  bool reports(trace::Pool pool) const { return reporting_.contains(pool); }

  /// The pools that allocated from the driver but reported no blocks.
  std::set<trace::Pool> silent_pools();

  std::uint32_t label_of(trace::Device device);
  const Labels& labels() const { return labels_; }

 private:
  const Trace& trace_;
  StackReader& stacks_;
  const Suppressions& suppressions_;
  std::set<trace::Pool> reporting_;
  bool has_blocks_ = false;
  std::map<trace::Offset, trace::PoolSettings> settings_;  // By stack.
  std::map<trace::Offset, trace::Pool> pools_;
  Labels labels_;
};

}  // namespace hiwater
