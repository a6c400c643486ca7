#include "ops/leaks/framework_verdict.hpp"

#include "ops/leaks/before_after.hpp"

namespace hiwater {
namespace {

/// A CUDA context stays below this size, even with all of cuDNN's kernels loaded eagerly.
constexpr Bytes max_first_use_bytes = 2 * gib;

void make_unknown(LeakReport& report, const std::string& reason) {
  report.verdict = LeakReport::Verdict::unknown;
  report.explanation = "could not tell: " + reason;
  if (!lacks_gpus(report)) report.leaked_bytes = Unavailable{.detail = reason};
}

}  // namespace

FrameworkVerdict revise_for_frameworks(LeakReport gpu, const std::optional<LeakReport>& host,
                                       const FrameworkState& state, Bytes tolerance) {
  using enum LeakReport::Verdict;
  FrameworkVerdict verdict;
  if (state.is_capturing_graph) {
    make_unknown(gpu, "a graph was being captured, so nothing has run");
  } else if (!state.allocator_error.empty()) {
    if (gpu.passed()) make_unknown(gpu, state.allocator_error);
  } else if (gpu.verdict == leak && state.first_run_growth) {
    const Bytes leaked = gpu.leaked_bytes ? gpu.leaked_bytes.value() : 0;
    verdict.only_driver_grew = *state.first_run_growth <= tolerance;
    if (state.made_context && !verdict.only_driver_grew) {
      gpu.leaked_bytes = *state.first_run_growth;
      gpu.explanation = format_bytes(*state.first_run_growth) + " leaked in the allocator";
    } else if ((state.made_context || state.loads_lazily) && verdict.only_driver_grew &&
               leaked <= max_first_use_bytes) {
      gpu.retained_bytes = leaked;
      make_unknown(gpu, format_bytes(leaked) +
                            " stayed outside the allocator, by a first use or by a leak; check a "
                            "function, which is called more than once");
    }
  }
  verdict.is_host_leak = host && host->verdict == leak && gpu.verdict != leak;
  verdict.report = merge_host_report(gpu, host);
  return verdict;
}

}  // namespace hiwater
