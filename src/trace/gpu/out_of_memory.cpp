#include "trace/gpu/out_of_memory.hpp"

#include <cmath>

#include "base/system/nanoseconds.hpp"

namespace hiwater {
namespace {

/// When the driver refuses a pool, that gives back what it can spare and asks again. So the
/// driver's refusal counts only if nothing came of that.
const TracedFailure* last_failure_in(const Trace& trace, TracedMemory& holdings) {
  const TracedFailure* last = nullptr;
  for (const TracedFailure& failure : trace.failures) {
    const bool is_to_a_pool = failure.moment == trace::api_failure &&
                              holdings.pool_of(failure.request.stack) != trace::Pool::none;
    if (is_to_a_pool && failure.went_on) continue;
    if (!last || failure.request.nanoseconds > last->request.nanoseconds) last = &failure;
  }
  return last;
}

/// A pool does not say why the driver has just refused it.
bool was_too_large(const Trace& trace, const TracedFailure& last) {
  return std::ranges::any_of(trace.failures, [&](const TracedFailure& one) {
    return one.request.is_too_large && one.request.process == last.request.process &&
           one.request.tick == last.request.tick;
  });
}

/// Another thread, or the clearing up, may still allocate as a program dies of a failure.
bool has_long_outlived(const Trace& trace, const trace::FailedAllocation& request) {
  return std::ranges::any_of(trace.stacks, [&](const TracedStack& traced) {
    return traced.history.process == request.process &&
           in_seconds(traced.history.last_allocated - request.nanoseconds) > 2;
  });
}

/// The free bytes of other pools and processes were of no use to it.
double free_in_its_pool(const TracedFailure& failure, TracedMemory& holdings) {
  const trace::FailedAllocation& request = failure.request;
  const trace::Pool own =
      failure.moment == trace::api_failure ? holdings.pool_of(request.stack) : request.pool;
  const auto is_its_own = [&](const TracedStack& traced, trace::Pool pool) {
    return pool == own && traced.history.process == request.process &&
           holdings.label_of(traced.key.device) == holdings.label_of(request.device);
  };
  return amount_of(holdings.at(failure.moment, is_its_own), RowKind::pool_free);
}

/// Of a failure on each side, the one that ended the program says more.
bool hosts_says_more(const std::optional<OutOfMemory>& of_host, bool has_survived) {
  return of_host &&
         (of_host->outcome == "killed" || (has_survived && of_host->outcome == "failed"));
}

const char* cause_of(const trace::FailedAllocation& request, double pool_free) {
  if (request.device_size > 0 && request.bytes > request.device_size) return shortage::too_large;
  // A pool asks the driver for whole segments, of up to this much more than the request.
  constexpr Bytes rounding = 20 * mib;
  if (pool_free >= double(request.bytes)) return shortage::fragmented;
  if (request.device_free >= request.bytes + rounding) return shortage::capped;
  const bool fits_in_all = pool_free + double(request.device_free) >= double(request.bytes);
  return pool_free > rounding && fits_in_all ? shortage::fragmented : shortage::full;
}

}  // namespace

void add_out_of_memory(Result& result, const Trace& trace, TracedMemory& holdings,
                       NamedHolders& names, std::int64_t start_nanoseconds) {
  const TracedFailure* last = trace.dropped ? nullptr : last_failure_in(trace, holdings);
  if (!last) return;
  const trace::FailedAllocation& request = last->request;
  const bool has_survived = result.status == Status::ok || has_long_outlived(trace, request);
  if (hosts_says_more(result.why.out_of_memory, has_survived)) return;

  const std::uint32_t device = holdings.label_of(request.device);
  Shares held = holdings.at(last->moment);
  std::erase_if(held, [&](const auto& entry) { return entry.first.label != device; });
  add_to(held, {RowKind::untraced, 0, device},
         double(request.device_size - request.device_free) - total_of(held));
  const double pool_free = free_in_its_pool(*last, holdings);

  OutOfMemory failure{
      .memory = "gpu",
      .outcome = has_survived ? "survived" : "failed",
      .seconds = in_seconds(request.nanoseconds - start_nanoseconds),
      .pid = last->pid,
      .cause = was_too_large(trace, *last) ? shortage::too_large : cause_of(request, pool_free)};
  if (request.device_size > 0) failure.device_free = double(request.device_free);
  names.look_closely_at(request.stack);
  names.look_closely_at_the_largest(held);
  const RowKind kind = last->moment == trace::block_failure ? RowKind::block : RowKind::traced;
  names.add(failure.request, {kind, request.stack, device}, double(request.bytes),
            NamedHolders::Detail::whole);
  names.fill(failure.held, held, total_of(held));

  Shares pinned;
  for (const TracedStack& traced : trace.stacks) {
    if (last->moment == trace::block_failure)
      add_to(pinned, {RowKind::block, traced.key.stack, device}, double(traced.history.pinned));
  }
  fit_into(pinned, pool_free);
  if (!pinned.empty()) names.fill(failure.pinned, pinned, pool_free);
  result.why.out_of_memory = std::move(failure);
}

}  // namespace hiwater
