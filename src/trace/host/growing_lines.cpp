#include "trace/host/growing_lines.hpp"

#include <cmath>
#include <csignal>

namespace hiwater {
namespace {

using Samples = std::vector<stats::TimedValue>;

struct GrowingLine {
  Holder holder;
  double per_second;
  double total;
};

/// Copy-on-write copies are no leak, since a fork can copy no more than it inherited.
bool can_leak(RowKind kind) {
  return kind == RowKind::allocated || kind == RowKind::shared || kind == RowKind::stacks ||
         kind == RowKind::not_entered;
}

/// The minimum between the fractions `from` and `to` of the growth period. If no sample lies in
/// that window, the next sample.
double floor_in(const Samples& samples, const stats::Growth& growth, double from, double to) {
  const auto first_at = [&](double fraction) {
    const double seconds = std::lerp(growth.from_seconds, growth.to_seconds, fraction);
    return std::partition_point(samples.begin(), samples.end() - 1,
                                [&](auto& sample) { return sample.seconds < seconds; });
  };
  return std::ranges::min_element(first_at(from), first_at(to), {}, &stats::TimedValue::value)
      ->value;
}

/// The sampling noise in bytes: the standard error, capped by the largest fall before the line's
/// peak. Sampled blocks that stay live add the same error to every snapshot, so a line that never
/// falls has no noise.
double noise_in(const LineSeries& line) {
  double fall = 0;
  for (std::size_t at = 1; at < line.bytes.size() && line.bytes[at - 1].value < line.highest; ++at)
    fall = std::max(fall, line.bytes[at - 1].value - line.bytes[at].value);
  return std::min(fall, std::sqrt(*std::max_element(line.variance.begin(), line.variance.end())));
}

/// Whether only a shutdown follows `seconds`. A line that rises well above its earlier maximum
/// shows that the program went on to other work.
bool only_shutdown_follows(double seconds, const std::vector<LineSeries>& lines) {
  for (const LineSeries& line : lines) {
    double before = 0;
    for (const stats::TimedValue& sample : line.bytes) {
      if (sample.seconds <= seconds) before = std::max(before, sample.value);
      if (line.largest.stack != 0 && sample.value > before + lines.front().highest / 10 + 2 * mib)
        return false;
    }
  }
  return true;
}

/// Whether the requested bytes rose after the first 40% of the growth period. That excludes one
/// block that is slowly filled, but includes a buffer that keeps doubling.
bool has_growing_requests(const LineSeries& line, const stats::Growth& growth) {
  return floor_in(line.requested, growth, 1, 1) > floor_in(line.requested, growth, 0.3, 0.4);
}

/// A killed program has no shutdown phase. So a line that was flat near the end of its growth
/// period, such as an import in a job that dies early, had really stopped growing.
bool stopped_before_kill(const LineSeries& line, const stats::Growth& growth, bool was_killed) {
  return was_killed &&
         floor_in(line.bytes, growth, 1, 1) <= floor_in(line.bytes, growth, 0.85, 0.9);
}

std::vector<GrowingLine> find_growth_per_line(const std::vector<LineSeries>& lines,
                                              bool was_killed) {
  std::vector<GrowingLine> found;
  for (const LineSeries& line : lines) {
    if (!can_leak(line.largest.kind) && line.largest.kind != RowKind::copied) continue;
    const auto growth = stats::lasting_growth(line.bytes, mib + 2 * noise_in(line));
    if (growth && has_growing_requests(line, *growth) &&
        !stopped_before_kill(line, *growth, was_killed) &&
        only_shutdown_follows(growth->to_seconds, lines))
      found.push_back({line.largest, growth->per_second, growth->total});
  }
  return found;
}

/// A leak may be spread over many lines, or hidden by one line's sampling error. The sum over all
/// lines has no such error. If the sum grows, the growth is attributed to the lines whose floors
/// rose both before and during the last quarter of the growth period.
std::vector<GrowingLine> find_growth_in_sum(const std::vector<LineSeries>& lines, bool was_killed) {
  Samples sum = lines.front().bytes;
  for (std::size_t at = 0; at < sum.size(); ++at) {
    sum[at].value = 0;
    for (const LineSeries& line : lines) {
      if (can_leak(line.largest.kind) || line.largest.kind == RowKind::freed)
        sum[at].value += line.bytes[at].value;
    }
  }
  const auto growth = stats::lasting_growth(sum, 4 * mib);
  if (!growth) return {};
  const double seconds = 0.625 * (growth->to_seconds - growth->from_seconds);
  std::vector<GrowingLine> found;
  double explained = 0;
  for (const LineSeries& line : lines) {
    const auto floor = [&](double from) {
      return floor_in(line.bytes, *growth, from, from + 0.125);
    };
    if (!can_leak(line.largest.kind) || floor(0.875) <= floor(0.625) ||
        floor(0.625) <= floor(0.25) || !has_growing_requests(line, *growth) ||
        stopped_before_kill(line, *growth, was_killed))
      continue;
    found.push_back({line.largest, (floor(0.875) - floor(0.25)) / seconds});
    explained += found.back().per_second;
  }
  if (explained < growth->per_second / 2) return {};
  for (GrowingLine& line : found) line.total = growth->total * line.per_second / explained;
  return found;
}

double leaked_by(const std::vector<GrowingLine>& lines) {
  double bytes = 0;
  for (const GrowingLine& line : lines) bytes += can_leak(line.holder.kind) ? line.total : 0;
  return std::round(bytes);
}

}  // namespace

void add_growth(Result& result, const HostObservations& observations, RowBuilder& row_builder,
                const std::optional<Suppressions>& suppressions) {
  const std::vector<SnapshotSeries::CompactSnapshot>& snapshots = observations.series.snapshots();
  const bool is_long_enough = snapshots.size() >= stats::min_growth_samples &&
                              snapshots.back().seconds > 1.25 * stats::min_growth_seconds;
  std::vector<GrowingLine> found;
  if (is_long_enough) {
    const std::vector<LineSeries> lines = series_by_line(snapshots, row_builder);
    const bool was_killed = result.command && result.command->exit_status == 128 + SIGKILL;
    found = find_growth_per_line(lines, was_killed);
    if (auto from_sum = find_growth_in_sum(lines, was_killed);
        leaked_by(from_sum) > 2 * leaked_by(found))
      found = std::move(from_sum);
  }
  Profile& growing = result.why.find_or_add(profile::growing, "bytes_per_second");
  for (const GrowingLine& line : found)
    row_builder.add(growing, line.holder, std::round(line.per_second), RowBuilder::Detail::whole);
  growing.sort();
  if (!suppressions) return;

  std::erase_if(found, [&](const GrowingLine& line) {
    return suppressions->reason_for(row_builder.stack_of(line.holder)).has_value();
  });
  Figure figure = leaked_by(found);
  if (!is_long_enough)
    figure = Unavailable{.detail = "the run was too short to show whether memory keeps growing"};
  figure.mark_lower_bound(observations.caveats.empty() ? "" : observations.caveats.front());
  result.metrics.push_back(new_metric(metric::host_leaked, figure, scope::process,
                                      "the growth of lines that kept growing to the end"));
}

}  // namespace hiwater
