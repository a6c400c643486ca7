#include "trace/host/explanation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "measure/host/collector.hpp"
#include "trace/host/growing_lines.hpp"
#include "trace/host/line_series.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {
namespace {

using Detail = RowBuilder::Detail;

double peak_time_seconds(const Result& result, double fallback_seconds) {
  TimelinePoint highest{fallback_seconds};
  for (const TimelinePoint& point : result.timeline(timeline::host).points) {
    if (point.bytes > highest.bytes) highest = point;
  }
  return highest.seconds;
}

/// The best snapshot, adjusted to add up to `peak`. A killed process may have peaked after its last
/// snapshot, but the kernel keeps its peak RSS and its block file survives. The difference is then
/// attributed to the blocks that had not yet been seen fully resident.
Snapshot peak_snapshot(Result& result, const HostObservations& observations, double peak) {
  Snapshot best = observations.peak;
  const auto slack = static_cast<double>(peak_tolerance(Bytes(peak))) / 2;
  const double seconds = peak_time_seconds(result, best.seconds);
  double inferred = 0;
  for (const AbruptExit& abrupt_exit : observations.abrupt_exits) {
    if (total_of(observations.peak.shares) > peak - slack ||
        std::abs(abrupt_exit.snapshot.seconds - seconds) > 1)
      continue;
    Snapshot completed = abrupt_exit.snapshot;
    Shares filled = abrupt_exit.unscanned;
    scale_to_fit(filled, peak - total_of(completed.shares));
    add_to(completed.shares, filled);
    if (total_of(completed.shares) <= total_of(best.shares) + 1) continue;
    best = std::move(completed);
    inferred = total_of(filled);
  }
  if (inferred > 2 * slack) {
    result.warnings.emplace_back(
        "a process ended without warning while it was growing",
        fmt::format("its last {} are put down to the blocks that it had not been seen to fill",
                    format_bytes(Bytes(inferred))));
  }
  // Any excess is taken first from the rows that are computed as remainders, the least certain
  // ones.
  for (const RowKind kind :
       {RowKind::freed, RowKind::earlier, RowKind::copied, RowKind::profiler}) {
    const double amount = amount_of(best.shares, kind);
    const double excess = std::min(total_of(best.shares) - peak, amount);
    for (auto& [holder, share] : best.shares)
      share.amount *= holder.kind == kind && excess > 0 ? 1 - excess / amount : 1;
  }
  if (const double gap = scale_to_fit(best.shares, peak); gap > slack) {
    add_to(best.shares, {RowKind::unseen}, gap);
    best.seconds = seconds;
  }
  return best;
}

/// The destructors of large libraries can fault in enough file pages to set the peak, after the
/// program has freed its heap. The heap is then shown as it was before the shutdown, and the mapped
/// files take the rest of the total.
Snapshot with_heap_before_shutdown(const HostObservations& observations, const Snapshot& peak) {
  if (!observations.before_shutdown || !peak.is_exiting) return peak;
  Snapshot before = *observations.before_shutdown;
  Shares shares;
  Shares files;
  for (const auto& entry : observations.before_shutdown->shares) {
    if (is_heap(entry.first)) shares.insert(entry);
  }
  for (const auto& entry : peak.shares) {
    if (!is_heap(entry.first)) (entry.first.kind == RowKind::files ? files : shares).insert(entry);
  }
  const double total = total_of(peak.shares);
  add_to(shares, {RowKind::freed}, scale_to_fit(files, scale_to_fit(shares, total)));
  add_to(shares, files);
  before.shares = std::move(shares);
  return before;
}

/// glibc gives threads separate arenas, and what is freed in one cannot serve another.
void advise_on_arenas(Result& result, const Snapshot& peak) {
  const double freed = std::min(peak.freed_in_other_arenas, amount_of(peak.shares, RowKind::freed));
  if (freed < std::max(total_of(peak.shares) / 5, 16.0 * mib)) return;
  result.warnings.emplace_back(
      "much of the peak is freed memory in the malloc arenas of separate threads",
      fmt::format("with MALLOC_ARENA_MAX=1 in its environment, the program could reuse up to {}",
                  format_bytes(Bytes(freed))));
}

StackedTimeline stacked_timeline(const HostObservations& observations, const Snapshot& peak,
                                 RowBuilder& row_builder) {
  constexpr std::size_t max_lines = 9;
  std::vector<CompactSnapshot> snapshots = observations.series.snapshots();
  std::erase_if(snapshots,
                [&](const CompactSnapshot& snapshot) { return snapshot.seconds == peak.seconds; });
  const auto is_earlier = [&](const CompactSnapshot& snapshot) {
    return snapshot.seconds < peak.seconds;
  };
  snapshots.insert(std::partition_point(snapshots.begin(), snapshots.end(), is_earlier),
                   compact(peak));

  const auto rounded = [](double seconds) { return std::round(seconds * 1e4) / 1e4; };
  StackedTimeline stacked{.peak_seconds = rounded(peak.seconds)};
  for (const CompactSnapshot& snapshot : snapshots)
    stacked.seconds.push_back(rounded(snapshot.seconds));
  const std::vector<LineSeries> lines = series_by_line(snapshots, row_builder);
  for (std::size_t rank = 0; rank < lines.size(); ++rank) {
    const LineSeries& line = lines[rank];
    const bool is_shown = rank < max_lines && line.highest > lines.front().highest / 100;
    Profile::Row& row =
        row_builder.add(stacked.rows, is_shown ? line.largest : Holder{}, 0, Detail::site_only);
    row.series.resize(snapshots.size());
    for (std::size_t at = 0; at < snapshots.size(); ++at)
      row.value = std::max(row.value, row.series[at] += std::round(line.bytes[at].y));
  }
  stacked.rows.sort();
  return stacked;
}

std::optional<OutOfMemory> out_of_memory_in(const Result& result,
                                            const HostObservations& observations,
                                            const Snapshot& peak, RowBuilder& row_builder) {
  const auto describe_failure = [&](const char* outcome, std::uint64_t bytes, trace::Offset stack,
                                    const Shares& held) {
    OutOfMemory failure{"host", outcome};
    row_builder.add(failure.request, {RowKind::allocated, stack}, double(bytes), Detail::whole);
    row_builder.fill(failure.held, held, std::round(total_of(held)));
    return failure;
  };
  const bool was_killed =
      std::ranges::count(result.warnings, out_of_memory_warning, &Warning::kind) > 0;
  const auto largest = observations.abrupt_exits.begin();
  if (was_killed && largest != observations.abrupt_exits.end() && largest->newest_block.size > 0)
    return describe_failure("killed", largest->newest_block.size, largest->newest_block.stack,
                            peak.shares);
  if (!observations.failed) return std::nullopt;
  const auto& [request, held, pid] = *observations.failed;
  OutOfMemory failure = describe_failure(result.status == Status::ok ? "survived" : "failed",
                                         request.bytes, request.stack, held.shares);
  failure.seconds = held.seconds;
  failure.pid = pid;
  return failure;
}

/// For a process that profiles itself, which held much before the profile began.
void add_changes_since_start(Result& result, const HostObservations& observations,
                             const Shares& at_peak, RowBuilder& row_builder) {
  if (!observations.start || !observations.end) return;
  if (const Figure& growth = result.figure(metric::host_growth); growth.is_known()) {
    Shares added = at_peak;
    for (const auto& [holder, share] : observations.start->shares)
      added[holder].amount -= share.amount;
    std::erase_if(added, [](const auto& entry) { return entry.second.amount <= 0; });
    const double bytes = std::round(std::max(growth.face_value(), 0.0));
    scale_to_fit(added, bytes);
    row_builder.fill(result.why.find_or_add(profile::host_growth, "bytes"), added, bytes);
  }
  Shares kept = observations.end->shares;
  std::erase_if(kept, [](const auto& entry) {
    return entry.first.stack == 0 || entry.first.kind == RowKind::freed;
  });
  row_builder.fill(result.why.find_or_add(profile::host_kept, "bytes"), kept,
                   std::floor(total_of(kept)));
}

/// Picks the stacks that are large enough, at the peak or at any other time, for native frames.
void choose_stacks_to_symbolize(RowBuilder& row_builder, const HostObservations& observations,
                                const Shares& at_peak) {
  const double min_bytes = std::max(total_of(at_peak) / 400, 1.5 * mib);
  row_builder.symbolize_largest_fully(at_peak, min_bytes);
  for (const CompactSnapshot& snapshot : observations.series.snapshots()) {
    for (const auto& cell : snapshot.cells) {
      if (cell.bytes >= 4 * min_bytes) row_builder.symbolize_fully(cell.holder.stack);
    }
  }
  if (observations.failed) row_builder.symbolize_fully(observations.failed->failure.stack);
}

}  // namespace

void add_explanation(Result& result, const HostObservations& observations, StackReader& stacks,
                     const std::optional<Suppressions>& suppressions) {
  if (result.command && !result.command->has_started) return;
  const Figure& figure = result.figure(metric::host_peak);
  const double bytes =
      std::round(figure.is_known() ? figure.face_value() : total_of(observations.peak.shares));
  RowBuilder row_builder(stacks, observations.labels);
  const Snapshot peak =
      with_heap_before_shutdown(observations, peak_snapshot(result, observations, bytes));
  const Shares& at_peak = peak.shares;
  advise_on_arenas(result, peak);
  choose_stacks_to_symbolize(row_builder, observations, at_peak);
  row_builder.fill(result.why.profiles.emplace_back(profile::host, "bytes"), at_peak, bytes);
  if (const Shares& shares = observations.peak_by_process; !shares.empty()) {
    row_builder.fill(result.why.find_or_add(profile::host_by_process, "bytes"), shares,
                     std::floor(total_of(shares)));
  }
  if (!observations.by_phase.empty())
    row_builder.fill_by_phase(result.why.find_or_add(profile::host_by_phase, "bytes"),
                              observations.by_phase);
  add_changes_since_start(result, observations, at_peak, row_builder);
  add_growth(result, observations, at_peak, row_builder, suppressions);
  result.why.timeline = stacked_timeline(observations, peak, row_builder);
  result.why.out_of_memory = out_of_memory_in(result, observations, peak, row_builder);

  std::vector<std::string> caveats = stacks.caveats();
  caveats.insert(caveats.end(), observations.caveats.begin(), observations.caveats.end());
  for (const std::string& caveat : caveats) warn_once(result, caveat);
}

}  // namespace hiwater
