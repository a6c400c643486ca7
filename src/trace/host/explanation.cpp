#include "trace/host/explanation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "measure/host/collector.hpp"
#include "stats/growth.hpp"
#include "trace/host/growing_lines.hpp"
#include "trace/lines/named_holders.hpp"

namespace hiwater {
namespace {

using Detail = NamedHolders::Detail;
using Moment = SnapshotSeries::Moment;

double seconds_of_the_peak(const Result& result, double otherwise) {
  TimelinePoint highest{otherwise};
  for (const TimelinePoint& point : result.timeline(timeline::host).points) {
    if (point.bytes > highest.bytes) highest = point;
  }
  return highest.seconds;
}

/// The kernel keeps the peak of a process that was killed, and its file has the blocks that it had.
/// Those that were not yet seen full are where the difference went.
Snapshot snapshot_of_the_peak(Result& result, const HostObservations& seen, double peak) {
  Snapshot best = seen.peak;
  const auto slack = static_cast<double>(peak_tolerance(Bytes(peak))) / 2;
  const double seconds = seconds_of_the_peak(result, best.seconds);
  double inferred = 0;
  for (const Death& death : seen.deaths) {
    if (total_of(seen.peak.shares) > peak - slack || std::abs(death.known.seconds - seconds) > 1)
      continue;
    Snapshot whole = death.known;
    Shares filled = death.unread;
    fit_into(filled, peak - total_of(whole.shares));
    add_to(whole.shares, filled);
    if (total_of(whole.shares) <= total_of(best.shares) + 1) continue;
    best = std::move(whole);
    inferred = total_of(filled);
  }
  if (inferred > 2 * slack) {
    result.warnings.emplace_back(
        "a process ended without warning while it was growing",
        fmt::format("its last {} are put down to the blocks that it had not been seen to fill",
                    format_bytes(Bytes(inferred))));
  }
  // What is too much is taken from the remainders, which are the least sure.
  for (const RowKind kind :
       {RowKind::freed, RowKind::earlier, RowKind::copied, RowKind::profiler}) {
    const double excess = total_of(best.shares) - peak;
    if (const auto share = best.shares.find({kind}); excess > 0 && share != best.shares.end())
      share->second.amount -= std::min(excess, share->second.amount);
  }
  if (const double gap = fit_into(best.shares, peak); gap > slack) {
    add_to(best.shares, {RowKind::unseen}, gap);
    best.seconds = seconds;
  }
  return best;
}

/// The destructors of large libraries touch enough of their files to make a peak, by when the
/// program has freed all that it had. The heap is then shown as it was before, and the files take
/// what is left.
Shares with_the_heap_before_exit(Result& result, const HostObservations& seen,
                                 const Snapshot& peak) {
  const Figure& time = result.figure(metric::time);
  if (!seen.before_clearing || !result.command || !time.is_known() ||
      time.face_value() - peak.seconds > stats::seconds_of_clearing_up(time.face_value()))
    return peak.shares;
  Shares shares;
  Shares files;
  for (const auto& entry : seen.before_clearing->shares) {
    if (is_heap(entry.first)) shares.insert(entry);
  }
  for (const auto& entry : peak.shares) {
    if (!is_heap(entry.first)) (entry.first.kind == RowKind::files ? files : shares).insert(entry);
  }
  const double total = total_of(peak.shares);
  add_to(shares, {RowKind::freed}, fit_into(files, fit_into(shares, total)));
  add_to(shares, files);
  const double rise = total - total_of(seen.before_clearing->shares);
  if (rise < double(peak_tolerance(Bytes(total_of(peak.shares))))) return shares;
  result.warnings.emplace_back(
      "the peak came from mapped pages, as the program was clearing up",
      "its lines are shown as they were after " + format_seconds(seen.before_clearing->seconds));
  return shares;
}

StackedTimeline stacked_timeline(const HostObservations& seen, const Snapshot& peak,
                                 NamedHolders& names) {
  constexpr std::size_t most_lines = 9;
  std::vector<Moment> moments = seen.series.moments();
  std::erase_if(moments, [&](const Moment& moment) { return moment.seconds == peak.seconds; });
  const auto is_earlier = [&](const Moment& moment) { return moment.seconds < peak.seconds; };
  moments.insert(std::partition_point(moments.begin(), moments.end(), is_earlier),
                 SnapshotSeries::moment_of(peak));

  const auto rounded = [](double seconds) { return std::round(seconds * 1e4) / 1e4; };
  StackedTimeline stacked{.peak_seconds = rounded(peak.seconds)};
  for (const Moment& moment : moments) stacked.seconds.push_back(rounded(moment.seconds));
  const std::vector<LineSeries> lines = series_by_line(moments, names);
  for (std::size_t place = 0; place < lines.size(); ++place) {
    const LineSeries& line = lines[place];
    const bool is_shown = place < most_lines && line.highest > lines.front().highest / 100;
    Profile::Row& row =
        names.add(stacked.rows, is_shown ? line.largest : Holder{}, 0, Detail::site_alone);
    row.series.resize(moments.size());
    for (std::size_t at = 0; at < moments.size(); ++at)
      row.value = std::max(row.value, row.series[at] += std::round(line.bytes[at].value));
  }
  stacked.rows.sort();
  return stacked;
}

std::optional<OutOfMemory> out_of_memory_in(const Result& result, const HostObservations& seen,
                                            const Snapshot& peak, NamedHolders& names) {
  const auto explained = [&](const char* outcome, std::uint64_t bytes, trace::Offset stack,
                             const Shares& held) {
    OutOfMemory failure{"host", outcome};
    names.add(failure.request, {RowKind::allocated, stack}, double(bytes), Detail::whole);
    names.fill(failure.held, held, std::round(total_of(held)));
    return failure;
  };
  const bool was_killed =
      std::any_of(result.warnings.begin(), result.warnings.end(),
                  [](auto& warning) { return warning.kind == out_of_memory_warning; });
  const auto largest = seen.deaths.begin();
  if (was_killed && largest != seen.deaths.end() && largest->newest.size > 0)
    return explained("killed", largest->newest.size, largest->newest.stack, peak.shares);
  if (!seen.failed) return std::nullopt;
  const auto& [request, held, pid] = *seen.failed;
  OutOfMemory failure = explained(result.status == Status::ok ? "survived" : "failed",
                                  request.bytes, request.stack, held.shares);
  failure.seconds = held.seconds;
  failure.pid = pid;
  return failure;
}

void choose_close_looks(NamedHolders& names, const HostObservations& seen, const Shares& at_peak) {
  const double least = std::max(total_of(at_peak) / 400, 1.5 * mib);
  names.look_closely_at_the_largest(at_peak, least);
  for (const Moment& moment : seen.series.moments()) {
    for (const auto& cell : moment.cells) {
      if (cell.bytes >= 4 * least) names.look_closely_at(cell.holder.stack);
    }
  }
  if (seen.failed) names.look_closely_at(seen.failed->failure.stack);
}

}  // namespace

void add_explanation(Result& result, const HostObservations& seen, StackReader& stacks,
                     const std::optional<Suppressions>& suppressed) {
  if (result.command && !result.command->has_started) return;
  const Figure& figure = result.figure(metric::host_peak);
  const double bytes =
      std::round(figure.is_known() ? figure.face_value() : total_of(seen.peak.shares));
  NamedHolders names(stacks, seen.labels);
  const Snapshot peak = snapshot_of_the_peak(result, seen, bytes);
  const Shares at_peak = with_the_heap_before_exit(result, seen, peak);
  choose_close_looks(names, seen, at_peak);
  names.fill(result.why.profiles.emplace_back(profile::host, "bytes"), at_peak, bytes);
  add_growth(result, seen, names, suppressed);
  result.why.timeline = stacked_timeline(seen, peak, names);
  result.why.out_of_memory = out_of_memory_in(result, seen, peak, names);

  std::vector<std::string> caveats = stacks.caveats();
  caveats.insert(caveats.end(), seen.caveats.begin(), seen.caveats.end());
  for (const std::string& caveat : caveats) warn_once(result, caveat);
}

}  // namespace hiwater
