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

/// A fork can copy no more than it has inherited.
bool can_leak(RowKind kind) {
  return kind == RowKind::allocated || kind == RowKind::shared || kind == RowKind::stacks ||
         kind == RowKind::not_entered;
}

/// The lowest value in that part of the growth's time, or the next after it.
double floor_in(const Samples& samples, const stats::Growth& growth, double from, double to) {
  const auto first_at = [&](double part) {
    const double seconds = std::lerp(growth.from_seconds, growth.to_seconds, part);
    return std::partition_point(samples.begin(), samples.end() - 1,
                                [&](auto& sample) { return sample.seconds < seconds; });
  };
  return std::min_element(first_at(from), first_at(to),
                          [](auto& a, auto& b) { return a.value < b.value; })
      ->value;
}

/// Samples that stay are the same error at every moment. So a line that never falls has no noise.
double noise_in(const LineSeries& line) {
  double fall = 0;
  for (std::size_t at = 1; at < line.bytes.size() && line.bytes[at - 1].value < line.highest; ++at)
    fall = std::max(fall, line.bytes[at - 1].value - line.bytes[at].value);
  return std::min(fall, std::sqrt(*std::max_element(line.variance.begin(), line.variance.end())));
}

/// After that moment the program may clear up, but it has gone on to other work if a line rises.
bool is_last_work_at(double seconds, const std::vector<LineSeries>& lines) {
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

/// One block that is slowly being filled has not. One that doubles has, in its later half.
bool has_asked_for_more(const LineSeries& line, const stats::Growth& growth) {
  return floor_in(line.requested, growth, 1, 1) > floor_in(line.requested, growth, 0.3, 0.4);
}

/// A program that is killed does not clear up. So what stood still before that, as an import does
/// in a job that dies early, had stopped.
bool had_stopped(const LineSeries& line, const stats::Growth& growth, bool was_killed) {
  return was_killed &&
         floor_in(line.bytes, growth, 1, 1) <= floor_in(line.bytes, growth, 0.85, 0.9);
}

std::vector<GrowingLine> growing_by_themselves(const std::vector<LineSeries>& lines,
                                               bool was_killed) {
  std::vector<GrowingLine> found;
  for (const LineSeries& line : lines) {
    if (!can_leak(line.largest.kind) && line.largest.kind != RowKind::copied) continue;
    const auto growth = stats::lasting_growth(line.bytes, mib + 2 * noise_in(line));
    if (growth && has_asked_for_more(line, *growth) && !had_stopped(line, *growth, was_killed) &&
        is_last_work_at(growth->to_seconds, lines))
      found.push_back({line.largest, growth->per_second, growth->total});
  }
  return found;
}

/// A leak may be spread over many lines, or lost in one line's samples. The sum of all has no such
/// error. If that grows, it is put down to the lines that rose both before and in its last quarter.
std::vector<GrowingLine> growing_together(const std::vector<LineSeries>& lines, bool was_killed) {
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
        floor(0.625) <= floor(0.25) || !has_asked_for_more(line, *growth) ||
        had_stopped(line, *growth, was_killed))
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

void add_growth(Result& result, const HostObservations& seen, NamedHolders& names,
                const std::optional<Suppressions>& suppressed) {
  const std::vector<SnapshotSeries::Moment>& moments = seen.series.moments();
  const bool can_tell = moments.size() >= stats::least_samples_of_growth &&
                        moments.back().seconds > 1.25 * stats::least_seconds_of_growth;
  std::vector<GrowingLine> found;
  if (can_tell) {
    const std::vector<LineSeries> lines = series_by_line(moments, names);
    const bool was_killed = result.command && result.command->exit_status == 128 + SIGKILL;
    found = growing_by_themselves(lines, was_killed);
    if (auto together = growing_together(lines, was_killed);
        leaked_by(together) > 2 * leaked_by(found))
      found = std::move(together);
  }
  Profile& growing = result.why.obtain(profile::growing, "bytes_per_second");
  for (const GrowingLine& line : found)
    names.add(growing, line.holder, std::round(line.per_second), NamedHolders::Detail::whole);
  growing.sort();
  if (!suppressed) return;

  std::erase_if(found, [&](const GrowingLine& line) {
    return suppressed->reason_for(names.stack_of(line.holder)).has_value();
  });
  Figure figure = leaked_by(found);
  if (!can_tell)
    figure = Unavailable{.detail = "the run was too short to show whether memory keeps growing"};
  figure.mark_lower_bound(seen.caveats.empty() ? "" : seen.caveats.front());
  result.metrics.push_back(new_metric(metric::host_leaked, figure, scope::process,
                                      "the growth of lines that kept growing to the end"));
}

}  // namespace hiwater
