#include "trace/gpu/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// Merges groups whose symbolized stacks are equal, such as those of several processes.
class Grouping {
 public:
  void add(const trace::Amount& amount, const AllocationGroup& group) {
    if (amount.count <= 0) return;
    const auto [entry, is_new] = index_by_key_.try_emplace(
        {stacks_.intern(group.stack), group.api, group.reason}, groups_.size());
    if (is_new) groups_.push_back(group);
    AllocationGroup& sum = groups_[entry->second];
    sum.bytes += amount.bytes;
    sum.count += amount.count;
  }

  std::vector<AllocationGroup> largest_first() const {
    std::vector<AllocationGroup> all = groups_;
    std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.bytes > b.bytes; });
    return all;
  }

 private:
  StackTree stacks_;
  std::map<std::tuple<StackTree::Node, std::string, std::string>, std::size_t> index_by_key_;
  std::vector<AllocationGroup> groups_;
};

Allocations group_stacks(const Trace& trace, const Suppressions& suppressions,
                         StackReader& stacks) {
  Grouping leaks;
  Grouping retained;
  Grouping at_peak;
  for (const TracedStack& traced : trace.stacks) {
    const trace::Amount& peak = traced.at[trace::api_peak];
    if (traced.key.tier != trace::api_tier ||
        peak.count + traced.owned.count + traced.unfreed.count == 0)
      continue;
    Stack symbolized = stacks.stack_at(traced.key.stack);
    const auto reason = suppressions.reason_for(symbolized, traced.repeats);
    AllocationGroup group{.api = trace::api_names.at(std::size_t(traced.key.api)),
                          .stack = user_frames_of(std::move(symbolized))};
    at_peak.add(peak, group);
    group.reason = reason.value_or("");
    (reason ? retained : leaks).add(traced.owned, group);
    group.reason = "released, and still in use by the runtime at exit";
    retained.add(traced.unfreed, group);
  }
  return {trace.attached, leaks.largest_first(), retained.largest_first(), at_peak.largest_first()};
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
  for (const std::string& caveat : stacks.caveats()) warn_once(result, caveat);
  result.allocations = group_stacks(trace, suppressions, stacks);
  if (trace.has_missed_releases) result.allocations->leaks.clear();
  Bytes leaked = 0;
  for (const AllocationGroup& group : result.allocations->leaks) leaked += group.bytes;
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
