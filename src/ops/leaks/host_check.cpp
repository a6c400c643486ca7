#include "ops/leaks/host_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stats/growth.hpp"

namespace hiwater {
namespace {

/// Python allocates small objects in arenas of this size, so a single rise of less is noise.
constexpr Bytes single_rise_resolution = mib;

/// A rise that recurs at every call is told from noise at a smaller size.
constexpr Bytes steady_rise_resolution = 256 * kib;

LeakReport unknown_host_report(const Unavailable& why) {
  return {.verdict = LeakReport::Verdict::unknown,
          .leaked_bytes = why,
          .explanation = "could not tell: " + why.detail};
}

LeakReport clean_host_report(Bytes leaked, Bytes resolution) {
  return {.verdict = LeakReport::Verdict::clean,
          .leaked_bytes = leaked,
          .explanation = "no host memory leaked, to within " + format_bytes(resolution)};
}

}  // namespace

std::optional<HostLevel> HostLeakCheck::read() {
  const Reading<HostLevel> reading = HostLevel::now(object_bytes_ ? object_bytes_() : 0);
  if (!reading) {
    failure_ = reading.why();
    return std::nullopt;
  }
  HostLevel level = reading.value();
  for (std::size_t kind = 0; kind < HostLevel::count_kinds; ++kind)
    level.counts[kind] -= imported_.counts[kind];
  return level;
}

void HostLeakCheck::start() {
  levels_.clear();
  after_calls(0);
}

void HostLeakCheck::after_calls(int calls) {
  if (const auto level = read()) levels_.emplace_back(calls, *level);
}

void HostLeakCheck::end_import() {
  const auto after = read();
  if (!after || !before_import_) return;
  for (std::size_t kind = 0; kind < HostLevel::count_kinds; ++kind)
    imported_.counts[kind] +=
        std::max<Bytes>(after->counts[kind] - before_import_->counts[kind], 0);
}

LeakReport HostLeakCheck::judge_block() {
  const auto end = read();
  if (!end || failure_) return unknown_host_report(failure_.value_or(Unavailable{}));
  const Bytes growth = end->growth_since(levels_.front().second);
  const Bytes resolution = std::max(tolerance_, single_rise_resolution);
  if (growth <= resolution)
    return clean_host_report(growth > single_rise_resolution ? growth : 0, resolution);
  return {.verdict = LeakReport::Verdict::leak,
          .leaked_bytes = growth,
          .explanation = format_bytes(growth) + " of host memory leaked"};
}

LeakReport HostLeakCheck::judge_calls() const {
  if (failure_) return unknown_host_report(*failure_);
  Bytes each_call = 0;
  for (std::size_t kind = 0; kind < HostLevel::count_kinds; ++kind) {
    std::vector<stats::Point> series;
    series.reserve(levels_.size());
    for (const auto& [calls, level] : levels_)
      series.push_back({double(calls), double(level.counts[kind])});
    const stats::Growth growth = stats::detect_growth(series, {.bytes = steady_rise_resolution});
    if (growth.is_growing()) each_call = std::max(each_call, Bytes(growth.slope));
  }
  if (each_call > tolerance_) {
    return {.verdict = LeakReport::Verdict::leak,
            .leaked_bytes = each_call,
            .explanation = format_bytes(each_call) + " of host memory leaked by each call"};
  }

  const auto& [calls, end] = levels_.back();
  const auto& [middle_calls, middle] = levels_[levels_.size() / 2];
  const Bytes later_growth = end.growth_since(middle);
  if (later_growth > std::max(single_rise_resolution, tolerance_ * (calls - middle_calls))) {
    return unknown_host_report(
        {.detail = fmt::format(
             "host memory rose by {} in the later calls, but not steadily; more calls may tell",
             format_bytes(later_growth))});
  }
  LeakReport report = clean_host_report(each_call, std::max(tolerance_, steady_rise_resolution));
  if (const Bytes held = end.growth_since(levels_.front().second);
      held > std::max(tolerance_, single_rise_resolution)) {
    report.verdict = LeakReport::Verdict::retained;
    report.retained_bytes = held;
    report.explanation =
        format_bytes(held) + " of host memory retained by the first calls, and no leak";
  }
  return report;
}

}  // namespace hiwater
