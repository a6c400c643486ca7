#include "trace/gpu/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "trace/gpu/growth.hpp"
#include "trace/gpu/out_of_memory.hpp"

namespace hiwater {
namespace {

const char* why_silent(trace::Pool pool) {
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

/// With no pool, the API is the allocator.
void add_allocator_peak(Result& result, const Trace& trace, TracedMemory& holdings) {
  const std::set<trace::Pool> silent = holdings.silent_pools();
  const bool has_blocks = trace.peaks[trace::of_blocks] > 0;
  Figure peak = double(trace.peaks[has_blocks ? trace::of_blocks : trace::of_api]);
  for (const trace::Pool pool : silent) {
    if (has_blocks) {
      peak.mark_lower_bound(why_silent(pool));
    } else {
      peak = Unavailable{.detail = "the pool does not report its blocks"};
      warn_once(result, why_silent(pool));
    }
  }
  if (!has_blocks && trace.has_unsized)
    peak.mark_lower_bound("what graphs allocate, and arrays, are not counted");
  peak.mark_lower_bound(trace.gap());
  if (trace.dropped) peak = Unavailable{.detail = "records were dropped: " + *trace.dropped};
  result.metrics.push_back(
      new_metric(metric::allocator_peak, peak, scope::process, "the peak of live bytes, traced"));
}

double live_in(const Shares& shares) {
  return amount_of(shares, RowKind::block) + amount_of(shares, RowKind::traced);
}

/// What the driver gives beyond the shares. A program numbers its devices as the result lists them,
/// unless it has changed which are visible, and then what does not fit has no device.
void add_untraced(Shares& shares, const Result& result, const Labels& labels) {
  double left = known_bytes(result.figure(metric::gpu_peak)) - total_of(shares);
  std::map<std::uint32_t, double> by_label;
  for (const auto& [holder, share] : shares) by_label[holder.label] += share.amount;
  const auto peak_of = [](const DeviceResult& device) {
    return known_bytes(figure_in(device.metrics, metric::gpu_peak));
  };
  const auto used =
      std::ranges::count_if(result.devices, [&](auto& one) { return peak_of(one) > 0; });
  if (by_label.size() == 1 && used == 1)
    return add_to(shares, {RowKind::untraced, 0, by_label.begin()->first}, left);
  for (const auto& [label, bytes] : by_label) {
    const std::string& name = labels.at(label);
    const auto index =
        name.starts_with("gpu:") ? to_number<std::size_t>(name.substr(4)) : std::nullopt;
    if (!index || *index >= result.devices.size()) continue;
    const double own = std::max(std::min(peak_of(result.devices[*index]) - bytes, left), 0.0);
    add_to(shares, {RowKind::untraced, 0, label}, own);
    left -= own;
  }
  add_to(shares, {RowKind::untraced}, left);
}

/// The lines are those of the moment when most was live. What a pool took later, to add up to the
/// most that it ever had, says nothing of them.
Shares shares_of_the_peak(const Result& result, const Trace& trace, TracedMemory& holdings) {
  Shares shares = holdings.at(trace::block_peak);
  if (Shares other = holdings.at(trace::api_peak); live_in(other) > live_in(shares))
    shares = std::move(other);
  std::set<std::uint32_t> devices;
  for (const TracedStack& traced : trace.stacks)
    devices.insert(holdings.label_of(traced.key.device));
  // A pool does not report what it gives back, so its own figure holds only up to the driver's.
  const double reserved = std::min(double(trace.peaks[trace::of_reserves]),
                                   known_bytes(result.figure(metric::gpu_peak)));
  const double most =
      trace.peaks[trace::of_api] > 0 ? double(trace.peaks[trace::of_api]) : reserved;
  add_to(shares, {RowKind::other_time, 0, devices.size() == 1 ? *devices.begin() : 0},
         most - total_of(shares));
  add_untraced(shares, result, holdings.labels());
  return shares;
}

void explain_the_peak(Result& result, const Trace& trace, TracedMemory& holdings,
                      NamedHolders& names) {
  const Shares shares = shares_of_the_peak(result, trace, holdings);
  if (shares.empty()) return;
  names.look_closely_at_the_largest(shares);
  names.fill(result.why.obtain(profile::gpu, "bytes"), shares, total_of(shares));

  if (trace.stacks.empty())
    warn_once(result, "no allocator reported, so the GPU's memory is as the driver sees it");
  if (!trace.trouble.empty()) warn_once(result, trace.trouble);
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
                         const Suppressions& suppressions, const GpuExplanationWanted& wanted) {
  TracedMemory holdings(trace, stacks, suppressions);
  NamedHolders names(stacks, holdings.labels());
  if (!trace.stacks.empty()) add_allocator_peak(result, trace, holdings);
  if (wanted.explains_the_peak && !trace.dropped) explain_the_peak(result, trace, holdings, names);

  const Figure& time = result.figure(metric::time);
  const double piled_up = add_growth(result, trace, holdings, names, suppressions,
                                     wanted.start_nanoseconds, known_bytes(time));
  if (wanted.judges_growth) {
    Figure figure = piled_up;
    const Figure& peak = result.figure(metric::allocator_peak);
    if (trace.stacks.empty() && trace.attached.empty())
      figure = Unavailable{.detail = "no allocator reported, and no tracer attached"};
    if (!trace.stacks.empty() && !peak.exact()) figure.mark_lower_bound(peak.exact().why().detail);
    result.metrics.push_back(new_metric(metric::gpu_piled_up, figure, scope::process,
                                        "the bytes of lines that kept growing to the end"));
  }
  add_out_of_memory(result, trace, holdings, names, wanted.start_nanoseconds);
}

}  // namespace hiwater
