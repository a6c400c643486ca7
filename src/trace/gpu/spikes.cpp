#include "trace/gpu/spikes.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "protocol/gpu_layout.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

constexpr double seconds_between_reads = 0.01;
constexpr std::size_t max_changes_kept = 100'000;
/// Drivers round allocations up, so the two figures differ by this much anyway.
constexpr double rounding_bytes = 4 * mib;

}  // namespace

SpikeWatch::SpikeWatch(const std::string& folder)
    : trace_(::open(fmt::format("{}/{}", folder, trace::file_name).c_str(), O_RDONLY | O_CLOEXEC)),
      changes_(1) {
  static_assert(trace::api_tier == 0, "the first of a tier's numbers is read");
  ticker_.emplace([this](bool) {
    const Bytes live = traced_bytes_at(offsetof(trace::Header, live_bytes));
    if (live != changes_.back().bytes) changes_.push_back({monotonic_seconds(), live});
    return changes_.size() < max_changes_kept ? seconds_between_reads : Ticker::forever;
  });
}

Bytes SpikeWatch::traced_bytes_at(std::size_t offset) const {
  Bytes bytes = 0;
  return ::pread(trace_.number(), &bytes, sizeof bytes, off_t(offset)) == sizeof bytes ? bytes : 0;
}

/// The median of polled minus traced bytes. Each poll is compared with the highest traced total
/// within two read intervals, so the estimate errs on the low side.
double SpikeWatch::median_untraced_bytes(const std::vector<TimelinePoint>& polls,
                                         double start_seconds) const {
  std::vector<double> differences;
  for (const TimelinePoint& poll : polls) {
    const auto first_after = [&](double seconds) {
      return std::ranges::upper_bound(changes_, start_seconds + poll.seconds + seconds, {},
                                      &TimelinePoint::seconds);
    };
    const auto highest =
        std::ranges::max_element(first_after(-2 * seconds_between_reads) - 1,
                                 first_after(2 * seconds_between_reads), {}, &TimelinePoint::bytes);
    if (poll.bytes > 0) differences.push_back(double(poll.bytes - highest->bytes));
  }
  return differences.empty() ? 0 : std::max(stats::median(differences), 0.0);
}

void SpikeWatch::correct_gpu_peak(Result& result, double start_seconds) {
  ticker_.reset();
  const auto peak = std::ranges::find(result.metrics, metric::gpu_peak, &Metric::name);
  const auto traced = double(traced_bytes_at(offsetof(trace::Header, peak_bytes)));
  if (peak == result.metrics.end() || !peak->figure.is_known() || traced <= 0) return;
  const double polled = peak->figure.face_value();
  if (polled == 0) {
    peak->figure.mark_lower_bound(fmt::format(
        "tracing found {} that no poll saw: it was too brief, or on a device that is not watched",
        format_bytes(Bytes(traced))));
    return;
  }
  const double corrected =
      traced + median_untraced_bytes(result.timeline(timeline::gpu).points, start_seconds);
  if (corrected <= polled + rounding_bytes) return;
  peak->figure = peak->figure.with_value(corrected);
  peak->method = "the peak of traced allocations, and what the driver usually counts beyond them";
}

}  // namespace hiwater
