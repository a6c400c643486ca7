// Combines the growth that each process shows into the run's profile and verdict.

#include "trace/host/growing_lines.hpp"

#include <fmt/format.h>

#include <cmath>

#include "trace/host/process_growth.hpp"
#include "trace/lines/growth_doubt.hpp"

namespace hiwater {
namespace {

constexpr double min_run_seconds = 0.5;
constexpr int min_scans = 12;

/// Doubtful growth of less than this does not stand in the way of a verdict.
constexpr double min_doubtful_bytes = 8 * mib;

struct JudgedProcess {
  const ProcessHistory* history;
  ProcessGrowth growth;
};

/// When the run's work ended: the last scan of the processes that did much of it. A shell or a
/// supervisor that outlives them does not count.
double end_of_work_seconds(const std::vector<JudgedProcess>& processes, double most_work) {
  double end = 0;
  for (const JudgedProcess& process : processes) {
    if (process.growth.work_seconds >= most_work / 4)
      end = std::max(end, process.history->last_scan_seconds());
  }
  return end;
}

/// A process that ends early is a stage that has finished, unless one after another holds on to
/// what the same line of the user's allocates, as a server's recycled workers do. Helpers that are
/// not the user's code, such as a compiler, count only if they do most of the run's work.
std::vector<LineGrowth> lines_that_count(const std::vector<JudgedProcess>& processes,
                                         double most_work, RowBuilder& row_builder) {
  const double end_seconds = end_of_work_seconds(processes, most_work);
  std::map<std::string, int> processes_holding;
  for (const JudgedProcess& process : processes) {
    for (const LineGrowth& line : process.growth.lines)
      processes_holding[row_builder.line_key_of(line.line)] += line.is_held_at_exit;
  }
  std::vector<LineGrowth> lines;
  for (const JudgedProcess& process : processes) {
    const bool lasted = process.history->last_scan_seconds() >= 0.75 * end_seconds;
    const bool is_main = process.growth.work_seconds >= most_work / 2;
    for (LineGrowth line : process.growth.lines) {
      const bool is_own = row_builder.is_own_code(line.line);
      const bool recurs = processes_holding[row_builder.line_key_of(line.line)] > 1;
      if (!(lasted && is_main) && !(is_own && line.is_held_at_exit && (lasted || recurs))) continue;
      if (line.line.kind == RowKind::unattributed) {
        line.growth.verdict = stats::Growth::Verdict::unknown;
        line.growth.doubt = "hiwater cannot see whether it is in use";
      }
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

/// One row for each line and part, with the stack that grew most. Workers that run the same line
/// give their mean rate.
void add_growing_rows(Profile& growing, const std::vector<LineGrowth>& lines, const Shares& at_peak,
                      RowBuilder& row_builder) {
  Shares rates;
  std::map<std::string, int> processes;
  for (const LineGrowth& line : lines) {
    if (!line.growth.is_growing() || line.line.kind == RowKind::freed) continue;
    ++processes[row_builder.line_key_of(line.line)];
    for (const auto& [holder, share] : line.holders)
      rates[holder].amount += line.growth.slope * share.amount / line.growth.bytes;
  }
  Shares to_split = at_peak;
  add_to(to_split, rates);
  std::map<Holder, std::string> parts = row_builder.parts_of(to_split);
  std::map<std::pair<std::string, std::string>, std::pair<Holder, double>> rows;
  for (const auto& [holder, share] : largest_first(rates)) {
    const std::string line = row_builder.line_key_of(holder);
    rows.try_emplace({line, parts[holder]}, holder, 0).first->second.second +=
        share.amount / std::max(processes[line], 1);
  }
  for (const auto& [key, row] : rows)
    row_builder.add(growing, row.first, std::round(row.second), RowBuilder::Detail::whole,
                    key.second);
  growing.sort();
}

double unsuppressed_bytes_of(const LineGrowth& line, const Suppressions& suppressions,
                             RowBuilder& row_builder) {
  double bytes = 0;
  for (const auto& [holder, share] : line.holders)
    bytes += suppressions.reason_for(row_builder.stack_of(holder)) ? 0 : share.amount;
  return bytes;
}

/// The growth of the lines that kept growing. It is a lower bound if another line may have.
Figure leaked_bytes_of(const std::vector<LineGrowth>& lines, const Suppressions& suppressions,
                       RowBuilder& row_builder) {
  double leaked = 0;
  double doubtful = 0;
  std::pair<double, const LineGrowth*> most_doubtful{0, nullptr};
  for (const LineGrowth& line : lines) {
    if (!is_leak_kind(line.line.kind)) continue;
    const double bytes = unsuppressed_bytes_of(line, suppressions, row_builder);
    (line.growth.is_growing() ? leaked : doubtful) += bytes;
    if (!line.growth.is_growing() && bytes > most_doubtful.first) most_doubtful = {bytes, &line};
  }
  Figure figure = std::round(leaked);
  if (const LineGrowth* line = most_doubtful.second; line && doubtful >= min_doubtful_bytes)
    figure.mark_lower_bound(describe_doubt(row_builder.name_of_line(line->line), line->growth));
  return figure;
}

void warn_of_growing_freed_memory(Result& result, const std::vector<LineGrowth>& lines) {
  double bytes = 0;
  for (const LineGrowth& line : lines)
    bytes += line.line.kind == RowKind::freed && line.growth.is_growing() ? line.growth.bytes : 0;
  if (bytes < min_doubtful_bytes) return;
  result.warnings.emplace_back(
      "freed memory that the allocator keeps went on growing",
      fmt::format("by {}; the program does not hold it, so it is not counted as a leak",
                  format_bytes(Bytes(bytes))));
}

/// Whether the process that did most work was watched for long enough, after its imports.
bool is_long_enough(const std::vector<JudgedProcess>& processes, const SnapshotSeries& series) {
  const auto main = std::ranges::max_element(
      processes, {}, [](const JudgedProcess& process) { return process.history->work_seconds(); });
  if (main == processes.end() || series.snapshots().empty()) return false;
  const bool has_enough_scans = std::ranges::any_of(processes, [](const JudgedProcess& process) {
    return process.history->scans() >= min_scans;
  });
  return has_enough_scans &&
         series.snapshots().back().seconds - main->growth.import_seconds >= min_run_seconds;
}

}  // namespace

void add_growth(Result& result, const HostObservations& observations, const Shares& at_peak,
                RowBuilder& row_builder, const std::optional<Suppressions>& suppressions) {
  std::vector<JudgedProcess> processes;
  double most_work = 0;
  for (const ProcessHistory& history : observations.histories) {
    processes.push_back({&history, growth_in(history, row_builder)});
    most_work = std::max(most_work, processes.back().growth.work_seconds);
  }
  const bool can_tell = is_long_enough(processes, observations.series);
  const std::vector<LineGrowth> lines =
      can_tell ? lines_that_count(processes, most_work, row_builder) : std::vector<LineGrowth>();
  add_growing_rows(result.why.find_or_add(profile::growing, "bytes_per_second"), lines, at_peak,
                   row_builder);
  if (!suppressions) return;

  warn_of_growing_freed_memory(result, lines);
  Figure figure = leaked_bytes_of(lines, *suppressions, row_builder);
  if (!can_tell)
    figure = Unavailable{.detail = "the run was too short to show whether memory keeps growing"};
  figure.mark_lower_bound(observations.caveats.empty() ? "" : observations.caveats.front());
  result.metrics.push_back(new_metric(metric::host_leaked, figure, scope::process,
                                      "the growth of lines that kept growing to the end"));
}

}  // namespace hiwater
