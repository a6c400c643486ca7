// Combines the growth that each process shows into the run's profile and verdict.

#include "trace/host/growing_lines.hpp"

#include <fmt/format.h>

#include <cmath>

#include "trace/host/process_growth.hpp"
#include "trace/lines/growth_doubt.hpp"

namespace hiwater {
namespace {

constexpr double min_run_seconds = 0.5;
constexpr double min_work_seconds = 0.15;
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

enum class AtExit { held, released };

/// The lines that grow in one process after another, until late in the run. So it is with a
/// server's recycled workers, and not with workers that share one stage of the run.
std::set<std::string> lines_of_recycled_workers(const std::vector<JudgedProcess>& processes,
                                                AtExit at_exit, double late_seconds,
                                                RowBuilder& row_builder) {
  struct Holders {
    double first_end = INFINITY;
    double last_start = 0;
    double last_end = 0;
  };
  std::map<std::string, Holders> by_line;
  for (const JudgedProcess& process : processes) {
    for (const LineGrowth& line : process.growth.lines) {
      if (line.is_held_at_exit != (at_exit == AtExit::held)) continue;
      Holders& known = by_line[row_builder.line_key_of(line.line)];
      known = {std::min(known.first_end, process.history->last_scan_seconds()),
               std::max(known.last_start, process.history->first_scan_seconds()),
               std::max(known.last_end, process.history->last_scan_seconds())};
    }
  }
  std::set<std::string> lines;
  for (const auto& [line, holders] : by_line) {
    if (holders.last_start >= holders.first_end && holders.last_end >= late_seconds)
      lines.insert(line);
  }
  return lines;
}

/// A process's clock stops while it waits, so a line that it filled just before seems to have grown
/// to the end. So it is with a parent that loads the data, and then starts workers.
bool was_filled_for_later_workers(const LineGrowth& line,
                                  const std::vector<JudgedProcess>& processes, double most_work) {
  return std::ranges::any_of(processes, [&](const JudgedProcess& worker) {
    return worker.history->first_scan_seconds() >= line.filled_wall_seconds &&
           worker.growth.work_seconds >= most_work / 4;
  });
}

/// Decides what each process's growth means for the run. A minor process that ends early is a stage
/// that has finished, or a helper such as a compiler.
std::vector<LineGrowth> lines_that_count(const std::vector<JudgedProcess>& processes,
                                         double most_work, RowBuilder& row_builder) {
  const double end_seconds = end_of_work_seconds(processes, most_work);
  const std::set<std::string> recycled =
      lines_of_recycled_workers(processes, AtExit::held, end_seconds / 2, row_builder);
  const std::set<std::string> released_by_each =
      lines_of_recycled_workers(processes, AtExit::released, end_seconds / 2, row_builder);
  std::vector<LineGrowth> lines;
  for (const JudgedProcess& process : processes) {
    const bool lasted = process.history->last_scan_seconds() >= 0.75 * end_seconds;
    const bool is_main = process.growth.work_seconds >= most_work / 2;
    for (LineGrowth line : process.growth.lines) {
      if (lasted && line.filled_wall_seconds < 0.75 * end_seconds &&
          was_filled_for_later_workers(line, processes, most_work)) {
        if (line.filled_wall_seconds < end_seconds / 2) continue;
        line.growth.doubt_that("its process then waited for others");
      }
      const bool is_kept_by_own_code = line.is_held_at_exit && row_builder.is_own_code(line.line);
      const bool is_recycled = recycled.contains(row_builder.line_key_of(line.line));
      const bool counts = (lasted && is_main) || (is_kept_by_own_code && (lasted || is_recycled));
      if (counts && line.line.kind == RowKind::unattributed) {
        line.growth.doubt_that("hiwater cannot see whether it is in use");
      } else if (counts && !line.is_held_at_exit &&
                 released_by_each.contains(row_builder.line_key_of(line.line))) {
        // This is how one task for each worker looks, and also a leaking program that is run twice.
        line.growth.doubt_that("one process after another freed it before it ended");
      } else if (!counts && lasted && line.is_held_at_exit) {
        line.growth.doubt_that("in a helper that is not your code");
      } else if (!counts && is_main && is_kept_by_own_code) {
        line.growth.doubt_that("its process ended long before the run did");
      } else if (!counts) {
        continue;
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

/// Why the run cannot show growth, or null if it can.
const char* why_growth_cannot_show(const std::vector<JudgedProcess>& processes,
                                   const SnapshotSeries& series) {
  constexpr const char* too_short = "the run was too short to show whether memory keeps growing";
  const auto main = std::ranges::max_element(
      processes, {}, [](const JudgedProcess& process) { return process.history->work_seconds(); });
  const bool has_enough_scans = std::ranges::any_of(processes, [](const JudgedProcess& process) {
    return process.history->scans() >= min_scans;
  });
  if (!has_enough_scans || series.snapshots().back().seconds < min_run_seconds) return too_short;
  const ProcessGrowth& growth = main->growth;
  if (growth.import_seconds > growth.work_seconds && growth.seconds_after_imports < min_run_seconds)
    return "the program was importing modules almost until its end, and imports are not judged";
  const bool has_worked = std::ranges::any_of(processes, [](const JudgedProcess& process) {
    return process.growth.work_seconds >= min_work_seconds;
  });
  return has_worked ? nullptr
                    : "the program did too little work to show whether memory keeps growing";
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
  const char* obstacle = why_growth_cannot_show(processes, observations.series);
  const std::vector<LineGrowth> lines =
      obstacle ? std::vector<LineGrowth>() : lines_that_count(processes, most_work, row_builder);
  add_growing_rows(result.why.find_or_add(profile::growing, "bytes_per_second"), lines, at_peak,
                   row_builder);
  if (!suppressions) return;

  warn_of_growing_freed_memory(result, lines);
  Figure figure = leaked_bytes_of(lines, *suppressions, row_builder);
  if (obstacle) figure = Unavailable{.detail = obstacle};
  figure.mark_lower_bound(observations.caveats.empty() ? "" : observations.caveats.front());
  result.metrics.push_back(new_metric(metric::host_leaked, figure, scope::process,
                                      "the growth of lines that kept growing to the end"));
}

}  // namespace hiwater
