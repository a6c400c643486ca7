#include "trace/gpu/findings.hpp"

#include "record/profiles/row_kind.hpp"
#include "trace/lines/site.hpp"

namespace hiwater {
namespace {

Allocations group_stacks(const Trace& trace, const Suppressions& suppressions,
                         StackReader& stacks) {
  Allocations groups{trace.attached};
  const std::string plain = name_of(RowKind::traced);
  for (const TracedStack& traced : trace.stacks) {
    const trace::Amount& peak = traced.at[trace::api_peak];
    if (traced.key.tier != trace::api_tier ||
        peak.count + traced.owned.count + traced.unfreed.count == 0)
      continue;
    const Stack symbolized = stacks.stack_at(traced.key.stack);
    const Stack stack = user_frames_of(symbolized);
    const auto add = [&](Profile& profile, const trace::Amount& amount, const std::string& kind) {
      if (amount.count <= 0) return;
      Profile::Row& row = profile.add(kind, stack, double(amount.bytes),
                                      trace::api_names.at(std::size_t(traced.key.api)));
      row.count += amount.count;
      row.site = site_in(stack, stacks.own_code());
      if (row.site) row.source = stacks.source_text_at(stack[*row.site]);
    };
    add(groups.at_peak, peak, plain);
    auto reason = suppressions.reason_for(symbolized, traced.repeats, traced.pool_settings);
    if (!reason && traced.key.pool != trace::Pool::none) reason = "holds a pool's blocks";
    if (!reason && !trace.has_missed_releases) add(groups.leaks, traced.owned, plain);
    if (reason) add(groups.retained, traced.owned, *reason);
    add(groups.retained, traced.unfreed, "released, and still in use by the runtime at exit");
  }
  for (Profile* profile : {&groups.leaks, &groups.retained, &groups.at_peak}) profile->sort();
  return groups;
}

std::optional<Unavailable> why_no_figures(const Trace& trace) {
  using enum Unavailable::Cause;
  if (trace.dropped) return Unavailable{not_measured, "records were dropped: " + *trace.dropped};
  if (!trace.attached.empty()) return std::nullopt;
  if (!trace.tracer_error.empty()) return Unavailable{not_supported, trace.tracer_error};
  return Unavailable{
      no_driver, "no tracer attached: the command used no CUDA, HIP or OpenCL that we could see"};
}

}  // namespace

void add_findings(Result& result, const Trace& trace, StackReader& stacks,
                  const Suppressions& suppressions) {
  if (const auto why = why_no_figures(trace)) {
    result.metrics.push_back(new_metric(metric::gpu_allocated, *why));
    result.metrics.push_back(new_metric(metric::gpu_leaked, *why));
    result.allocations = Allocations{trace.attached};
    return;
  }
  for (const std::string& caveat : trace.caveats) warn_once(result, caveat);
  result.allocations = group_stacks(trace, suppressions, stacks);
  for (const std::string& caveat : stacks.caveats()) warn_once(result, caveat);
  const auto leaked = static_cast<Bytes>(result.allocations->leaks.total());
  const std::string incomplete = trace.incomplete_reason();
  const auto add = [&](const char* name, Bytes bytes, const char* method,
                       const char* uncounted_reason) {
    result.metrics.push_back(
        new_metric(name,
                   Figure(static_cast<double>(bytes))
                       .mark_lower_bound(incomplete.empty() ? uncounted_reason : incomplete),
                   scope::process, method));
  };
  add(metric::gpu_allocated, trace.peaks[trace::api_tier], "the peak of live allocations, traced",
      trace.has_unsized ? "what graphs allocate, and arrays, are not counted" : "");
  add(metric::gpu_leaked, leaked, "allocations that were never released, traced",
      trace.keeps_unsized
          ? "nothing frees an array, or what a graph allocates: a leak, if the graph ran"
          : "");
  if (trace.has_missed_releases)
    result.metrics.back().figure = Unavailable{.detail = trace.tracer_error};
}

}  // namespace hiwater
