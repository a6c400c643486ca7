#include "trace/gpu/traced_memory.hpp"

#include <fmt/format.h>

namespace hiwater {

TracedMemory::TracedMemory(const Trace& trace, StackReader& stacks,
                           const Suppressions& suppressions)
    : trace_(trace), stacks_(stacks), suppressions_(suppressions) {
  for (const TracedStack& traced : trace.stacks) {
    if (traced.key.tier != trace::api_tier) reporting_.insert(traced.key.pool);
    has_blocks_ = has_blocks_ || traced.key.tier == trace::block_tier;
    settings_[traced.key.stack] = traced.pool_settings;
  }
}

trace::Pool TracedMemory::pool_of(trace::Offset stack) {
  const auto [entry, is_new] = pools_.try_emplace(stack);
  if (is_new) entry->second = suppressions_.pool_of(stacks_.stack_at(stack));
  return settings_[stack].turns_off(entry->second) ? trace::Pool::none : entry->second;
}

trace::Pool TracedMemory::pool_of(const trace::StackKey& key) {
  if (!key.is_plain_buffer()) return key.pool;
  const trace::Pool pool = pool_of(key.stack);
  return reports(pool) ? trace::Pool::none : pool;
}

std::uint32_t TracedMemory::label_of(trace::Device device) {
  return labels_.number_of(fmt::format("{}:{}", device.is_opencl ? "opencl" : "gpu", device.index));
}

std::optional<Holder> TracedMemory::holder_of(const trace::StackKey& key) {
  if (key.tier == trace::block_tier) return Holder{RowKind::block, key.stack, label_of(key.device)};
  if (key.tier == trace::reserve_tier || reports(pool_of(key))) return std::nullopt;
  return Holder{RowKind::traced, key.stack, label_of(key.device)};
}

std::set<trace::Pool> TracedMemory::silent_pools() {
  std::set<trace::Pool> silent;
  for (const TracedStack& traced : trace_.stacks) {
    if (traced.key.tier == trace::api_tier) silent.insert(pool_of(traced.key));
  }
  std::erase_if(silent, [&](auto pool) { return pool == trace::Pool::none || reports(pool); });
  return silent;
}

Shares TracedMemory::at(trace::SnapshotKind moment, const Filter& is_wanted) {
  struct PoolTotals {
    std::array<double, trace::tier_count> bytes{};
    bool is_traced = false;
  };
  Shares shares;
  std::map<std::tuple<trace::Offset, std::uint32_t, trace::Pool>, PoolTotals> pools;
  for (const TracedStack& traced : trace_.stacks) {
    const trace::StackKey& key = traced.key;
    const trace::Pool pool = pool_of(key);
    if (is_wanted && !is_wanted(traced, pool)) continue;
    const auto bytes = static_cast<double>(traced.at[moment].bytes);
    const std::optional<Holder> holder = holder_of(key);
    if (holder && bytes > 0) add_to(shares, *holder, bytes);
    if (holder && holder->kind == RowKind::traced) continue;
    PoolTotals& totals = pools[{traced.history.process, label_of(key.device), pool}];
    totals.bytes[key.tier] += bytes;
    totals.is_traced = totals.is_traced || key.tier == trace::api_tier;
  }
  for (const auto& [pool_key, totals] : pools) {
    // Prefer the traced reservation: a pool's own figure is only as fresh as its last report.
    const double live = totals.bytes[trace::block_tier];
    const bool is_traced = totals.is_traced && totals.bytes[trace::api_tier] >= live;
    add_to(shares, {RowKind::pool_free, 0, std::get<1>(pool_key)},
           totals.bytes[is_traced ? trace::api_tier : trace::reserve_tier] - live);
  }
  return shares;
}

}  // namespace hiwater
