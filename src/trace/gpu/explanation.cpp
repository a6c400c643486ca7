#include "trace/gpu/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "trace/gpu/growth.hpp"
#include "trace/gpu/out_of_memory.hpp"

namespace hiwater {
namespace {

const char* silent_pool_reason(trace::Pool pool) {
  switch (pool) {
    case trace::Pool::pytorch:
      return "PyTorch's allocator reported no blocks, so its memory is shown as the driver sees "
             "it; only its native backend reports, and a new release may have stopped";
    case trace::Pool::xla:
      return "XLA's pool reports no blocks, so its memory is shown as the driver sees it; for JAX, "
             "XLA_PYTHON_CLIENT_ALLOCATOR=platform makes each array an allocation of its own";
    case trace::Pool::rmm:
    case trace::Pool::rmm_arena:
      return "RMM reported no blocks, so its memory is shown as the driver sees it; only the "
             "PoolMemoryResource of release 26.10 is followed";
    default:
      return "a pool of CuPy or pyopencl reported no blocks, so its memory is shown as the driver "
             "sees it";
  }
}

double known_bytes(const Figure& figure) { return figure.is_known() ? figure.face_value() : 0; }

/// The tracer leaves out the memory of a pool that it recognises, since it expects that pool's
/// blocks. It counts any other pool's memory whole.
void mark_silent_pool(Figure& peak, const Trace& trace, trace::Pool pool) {
  const bool was_left_out = std::ranges::any_of(
      trace.stacks, [&](const TracedStack& traced) { return traced.key.pool == pool; });
  if (was_left_out) {
    peak.mark_lower_bound(silent_pool_reason(pool));
  } else {
    peak.mark_upper_bound(silent_pool_reason(pool));
  }
}

/// The peak of the pools' live blocks and of the allocations that belong to no pool.
void add_allocator_peak(Result& result, const Trace& trace, TracedMemory& traced_memory) {
  const std::set<trace::Pool> silent = traced_memory.silent_pools();
  const bool has_blocks = traced_memory.has_blocks();
  Figure peak = double(trace.peaks[has_blocks ? trace::block_tier : trace::api_tier]);
  for (const trace::Pool pool : silent) {
    if (has_blocks) {
      mark_silent_pool(peak, trace, pool);
    } else {
      peak = Unavailable{.detail = "the pool does not report its blocks"};
      warn_once(result, silent_pool_reason(pool));
    }
  }
  if (trace.has_unseen_cupy_thread) {
    const char* reason = trace::caveat_texts[std::size_t(trace::Caveat::cupy_thread_unseen)];
    peak.mark_lower_bound(reason).mark_upper_bound(reason);
  }
  if (trace.has_unsized) peak.mark_lower_bound("what graphs allocate, and arrays, are not counted");
  peak.mark_lower_bound(trace.incomplete_reason());
  if (trace.dropped) peak = Unavailable{.detail = "records were dropped: " + *trace.dropped};
  result.metrics.push_back(
      new_metric(metric::allocator_peak, peak, scope::process, "the peak of live bytes, traced"));
}

double live_bytes_in(const Shares& shares) {
  return amount_of(shares, RowKind::block) + amount_of(shares, RowKind::traced);
}

/// Adds `untraced` rows for the part of the polled `gpu_peak` that `shares` do not explain. Assumes
/// that the program numbers devices as the result does. If the program changed the visible devices,
/// the bytes that do not fit get a row with no device.
void add_untraced(Shares& shares, const Result& result, const Labels& labels) {
  double remaining = known_bytes(result.figure(metric::gpu_peak)) - total_of(shares);
  std::map<std::uint32_t, double> by_label;
  for (const auto& [holder, share] : shares) by_label[holder.label] += share.amount;
  const auto peak_of = [](const DeviceResult& device) {
    return known_bytes(figure_in(device.metrics, metric::gpu_peak));
  };
  const auto devices_used =
      std::ranges::count_if(result.devices, [&](auto& device) { return peak_of(device) > 0; });
  if (by_label.size() == 1 && devices_used == 1)
    return add_to(shares, {RowKind::untraced, 0, by_label.begin()->first}, remaining);
  for (const auto& [label, bytes] : by_label) {
    const std::string& name = labels.at(label);
    const auto index =
        name.starts_with("gpu:") ? to_number<std::size_t>(name.substr(4)) : std::nullopt;
    if (!index || *index >= result.devices.size()) continue;
    const double on_device =
        std::max(std::min(peak_of(result.devices[*index]) - bytes, remaining), 0.0);
    add_to(shares, {RowKind::untraced, 0, label}, on_device);
    remaining -= on_device;
  }
  add_to(shares, {RowKind::untraced}, remaining);
}

/// Attributes the peak to the lines that were live when live bytes were highest. Memory that a pool
/// reserved at another time belongs to none of those lines, and gets an `other_time` row.
Shares shares_at_peak(const Result& result, const Trace& trace, TracedMemory& traced_memory) {
  Shares shares = traced_memory.at(trace::block_peak);
  if (Shares other = traced_memory.at(trace::api_peak);
      live_bytes_in(other) > live_bytes_in(shares))
    shares = std::move(other);
  std::set<std::uint32_t> devices;
  for (const TracedStack& traced : trace.stacks)
    devices.insert(traced_memory.label_of(traced.key.device));
  // A pool does not report what it returns to the driver, so cap its figure at the polled peak.
  const double reserved = std::min(double(trace.peaks[trace::reserve_tier]),
                                   known_bytes(result.figure(metric::gpu_peak)));
  const double peak_reserved =
      trace.peaks[trace::api_tier] > 0 ? double(trace.peaks[trace::api_tier]) : reserved;
  add_to(shares, {RowKind::other_time, 0, devices.size() == 1 ? *devices.begin() : 0},
         peak_reserved - total_of(shares));
  add_untraced(shares, result, traced_memory.labels());
  return shares;
}

void explain_peak(Result& result, const Trace& trace, TracedMemory& traced_memory,
                  RowBuilder& row_builder) {
  const Shares shares = shares_at_peak(result, trace, traced_memory);
  if (shares.empty()) return;
  row_builder.symbolize_largest_fully(shares);
  row_builder.fill(result.why.find_or_add(profile::gpu, "bytes"), shares, total_of(shares));

  if (trace.stacks.empty())
    warn_once(result, "no allocator reported, so the GPU's memory is as the driver sees it");
  if (!trace.tracer_error.empty()) warn_once(result, trace.tracer_error);
  for (const std::string& caveat : trace.caveats) warn_once(result, caveat);
  const Figure& polled = result.figure(metric::gpu_peak);
  if (polled.is_known() && total_of(shares) > polled.face_value() + 2 * mib) {
    result.warnings.emplace_back(
        "tracing found more than the driver's figure has",
        fmt::format("{}; it was gone before a poll, or was on no device that is watched",
                    format_bytes(Bytes(total_of(shares)))));
  }
}

}  // namespace

void add_gpu_explanation(Result& result, const Trace& trace, StackReader& stacks,
                         const Suppressions& suppressions, const GpuExplanationOptions& options) {
  TracedMemory traced_memory(trace, stacks, suppressions);
  RowBuilder row_builder(stacks, traced_memory.labels());
  if (!trace.stacks.empty()) add_allocator_peak(result, trace, traced_memory);
  if (options.explains_the_peak && !trace.dropped)
    explain_peak(result, trace, traced_memory, row_builder);

  const Figure& time = result.figure(metric::time);
  const Figure piled_up = add_growth(result, trace, traced_memory, row_builder, suppressions,
                                     options.start_nanoseconds, known_bytes(time));
  const bool is_traced = !trace.stacks.empty() || !trace.attached.empty();
  if (options.judges_growth || (options.judges_growth_if_traced && is_traced)) {
    Figure figure = piled_up;
    const Figure& peak = result.figure(metric::allocator_peak);
    if (!is_traced) figure = Unavailable{.detail = "no allocator reported, and no tracer attached"};
    if (!trace.stacks.empty() && !peak.exact()) figure.mark_lower_bound(peak.exact().why().detail);
    result.metrics.push_back(new_metric(metric::gpu_piled_up, figure, scope::process,
                                        "the bytes of lines that kept growing to the end"));
  }
  add_out_of_memory(result, trace, traced_memory, row_builder, options.start_nanoseconds);
}

}  // namespace hiwater
