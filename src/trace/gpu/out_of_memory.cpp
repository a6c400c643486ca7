#include "trace/gpu/out_of_memory.hpp"

#include "base/system/nanoseconds.hpp"

namespace hiwater {
namespace {

/// When the driver refuses a pool's request, the pool frees its cache and retries. So the driver's
/// refusal counts as a failure only if the process allocated nothing afterwards.
const TracedFailure* last_failure_in(const Trace& trace, TracedMemory& traced_memory) {
  const TracedFailure* last = nullptr;
  for (const TracedFailure& failure : trace.failures) {
    const bool is_pool_refill = failure.moment == trace::api_failure &&
                                traced_memory.pool_of(failure.request.stack) != trace::Pool::none;
    if (is_pool_refill && failure.allocated_afterwards) continue;
    if (!last || failure.request.nanoseconds > last->request.nanoseconds) last = &failure;
  }
  return last;
}

/// A pool's failure carries no reason, so check the driver's failure at the same allocation count.
bool was_too_large(const Trace& trace, const TracedFailure& last) {
  return std::ranges::any_of(trace.failures, [&](const TracedFailure& failure) {
    return failure.request.is_too_large && failure.request.process == last.request.process &&
           failure.request.tick == last.request.tick;
  });
}

/// Whether the process still allocated over 2 s after the failure. Earlier allocations may come
/// from another thread, or from the shutdown of a program that the failure is ending.
bool outlived_failure(const Trace& trace, const trace::FailedAllocation& request) {
  return std::ranges::any_of(trace.stacks, [&](const TracedStack& traced) {
    return traced.history.process == request.process &&
           in_seconds(traced.history.last_allocated_nanoseconds - request.nanoseconds) > 2;
  });
}

/// Counts only the failing request's pool, process and device, since no other could have served it.
double free_bytes_in_pool(const TracedFailure& failure, TracedMemory& traced_memory) {
  const trace::FailedAllocation& request = failure.request;
  const trace::Pool failed_pool =
      failure.moment == trace::api_failure ? traced_memory.pool_of(request.stack) : request.pool;
  const auto is_failed_pool = [&](const TracedStack& traced, trace::Pool pool) {
    return pool == failed_pool && traced.history.process == request.process &&
           traced_memory.label_of(traced.key.device) == traced_memory.label_of(request.device);
  };
  return amount_of(traced_memory.at(failure.moment, is_failed_pool), RowKind::pool_free);
}

/// If both the host and a GPU had a failure, the failure that ended the program is reported.
bool prefers_host_failure(const HeapOptional<OutOfMemory>& host_failure, bool has_survived) {
  return host_failure &&
         (host_failure->outcome == "killed" || (has_survived && host_failure->outcome == "failed"));
}

const char* cause_of(const trace::FailedAllocation& request, double pool_free) {
  if (request.device_size > 0 && request.bytes > request.device_size) return oom_cause::too_large;
  // A pool asks the driver for whole segments, of up to this much more than the request.
  constexpr Bytes max_segment_padding = 20 * mib;
  if (pool_free >= double(request.bytes)) return oom_cause::fragmented;
  if (request.device_free >= request.bytes + max_segment_padding) return oom_cause::capped;
  const bool fits_combined = pool_free + double(request.device_free) >= double(request.bytes);
  return pool_free > max_segment_padding && fits_combined ? oom_cause::fragmented : oom_cause::full;
}

/// PyTorch gives back every empty segment before it fails, unless the segment is in a private pool.
bool is_due_to_private_pools(const trace::FailedAllocation& request, double pool_free) {
  const double usable_free = pool_free - double(request.empty_segment_bytes);
  return request.pool == trace::Pool::pytorch &&
         std::string_view(cause_of(request, pool_free)) == oom_cause::fragmented &&
         std::string_view(cause_of(request, usable_free)) != oom_cause::fragmented;
}

bool has_expandable_segments(const Trace& trace, trace::Offset process) {
  return std::ranges::any_of(trace.stacks, [&](const TracedStack& traced) {
    return traced.history.process == process && traced.pool_settings.has_expandable_segments;
  });
}

}  // namespace

void add_out_of_memory(Result& result, const Trace& trace, TracedMemory& traced_memory,
                       RowBuilder& row_builder, std::int64_t start_nanoseconds) {
  const TracedFailure* last = trace.dropped ? nullptr : last_failure_in(trace, traced_memory);
  if (!last) return;
  const trace::FailedAllocation& request = last->request;
  const bool has_survived = result.status == Status::ok || outlived_failure(trace, request);
  if (prefers_host_failure(result.why.out_of_memory, has_survived)) return;

  const std::uint32_t device = traced_memory.label_of(request.device);
  Shares held = traced_memory.at(last->moment);
  std::erase_if(held, [&](const auto& entry) { return entry.first.label != device; });
  add_to(held, {RowKind::untraced, 0, device},
         double(request.device_size - request.device_free) - total_of(held));
  const double pool_free = free_bytes_in_pool(*last, traced_memory);

  OutOfMemory failure{
      .memory = "gpu",
      .outcome = has_survived ? "survived" : "failed",
      .seconds = in_seconds(request.nanoseconds - start_nanoseconds),
      .pid = last->pid,
      .cause = was_too_large(trace, *last) ? oom_cause::too_large : cause_of(request, pool_free)};
  if (is_due_to_private_pools(request, pool_free)) failure.cause = oom_cause::private_pool;
  failure.has_expandable_segments = has_expandable_segments(trace, request.process);
  if (request.device_size > 0) failure.device_free = double(request.device_free);
  row_builder.symbolize_fully(request.stack);
  row_builder.symbolize_largest_fully(held);
  const RowKind kind = last->moment == trace::block_failure ? RowKind::block : RowKind::traced;
  row_builder.add(failure.request, {kind, request.stack, device}, double(request.bytes),
                  RowBuilder::Detail::whole);
  row_builder.fill(failure.held, held, total_of(held));

  Shares pinned;
  for (const TracedStack& traced : trace.stacks) {
    if (last->moment == trace::block_failure)
      add_to(pinned, {RowKind::block, traced.key.stack, device}, double(traced.history.pinned));
  }
  scale_to_fit(pinned, pool_free);
  if (!pinned.empty()) row_builder.fill(failure.pinned, pinned, pool_free);
  result.why.out_of_memory = std::move(failure);
}

}  // namespace hiwater
