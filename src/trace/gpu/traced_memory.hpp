#pragma once

#include <functional>
#include <map>
#include <set>

#include "trace/gpu/trace_file.hpp"
#include "trace/lines/shares.hpp"
#include "trace/stack_reader.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Who held the GPUs' memory at the moments that a trace keeps. A pool that reports its blocks is
/// seen through: its own allocations give way to those blocks and its free space.
class TracedMemory {
 public:
  TracedMemory(const Trace& trace, StackReader& stacks, const Suppressions& suppressions);

  using Filter = std::function<bool(const TracedStack&, trace::Pool)>;

  /// A holder's label is its device.
  Shares at(trace::Moment moment, const Filter& is_wanted = {});

  /// Nothing for an amount that is only a pool's stock.
  std::optional<Holder> holder_of(const trace::StackKey& key);

  /// Of an allocation of the API's, by its stack.
  trace::Pool pool_of(trace::Offset stack);

  bool reports(trace::Pool pool) const { return reporting_.contains(pool); }

  /// Those that have allocated, and reported no block.
  std::set<trace::Pool> silent_pools();

  std::uint32_t label_of(trace::Device device);
  const Labels& labels() const { return labels_; }

 private:
  const Trace& trace_;
  StackReader& stacks_;
  const Suppressions& suppressions_;
  std::set<trace::Pool> reporting_;
  std::map<trace::Offset, trace::Pool> pools_;
  Labels labels_;
};

/// The bytes of those of one kind.
double amount_of(const Shares& shares, RowKind kind);

}  // namespace hiwater
