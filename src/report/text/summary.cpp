#include "report/text/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "report/cells.hpp"
#include "report/phase_rows.hpp"
#include "report/text/job.hpp"
#include "report/text/sparkline.hpp"
#include "report/text/why.hpp"
#include "stats/summary.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

constexpr int timeline_width = 24;

std::string spread_of(const Metric& metric) {
  if (metric.samples.size() < 2) return {};
  const stats::Spread spread = stats::spread(metric.samples);
  return fmt::format("± {} ({} … {})", format_quantity(spread.deviation, metric.unit),
                     format_quantity(spread.lowest, metric.unit),
                     format_quantity(spread.highest, metric.unit));
}

/// The processes at a peak, grouped by name: "2 × cc1plus 598 MiB, ld 40.1 MiB, 3 more".
std::string processes_at_peak(const std::vector<ProcessShare>& processes) {
  struct Group {
    std::string name;
    int count;
    Bytes bytes;
  };
  std::vector<Group> groups;
  for (const ProcessShare& process : processes) {
    auto group = std::ranges::find(groups, process.name, &Group::name);
    if (group == groups.end()) group = groups.insert(group, {process.name, 0, 0});
    ++group->count;
    group->bytes += process.bytes;
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::bytes);

  std::vector<std::string> parts;
  std::size_t unnamed = processes.size();
  for (const Group& group : groups) {
    if (parts.size() == 3 || group.bytes < groups.front().bytes / 50) break;
    const std::string times = group.count > 1 ? fmt::format("{} × ", group.count) : "";
    parts.push_back(fmt::format("{}{} {}", times, group.name, format_bytes(group.bytes)));
    unnamed -= group.count;
  }
  if (unnamed > 0) parts.push_back(fmt::format("{} more", unnamed));
  return join(parts, ", ");
}

Cell remark_on(const Metric& metric, const Result& result) {
  if (metric.name == metric::cpu_time) {
    const Figure& time = result.figure(metric::time);
    if (!time.is_known() || time.face_value() <= 0) return {};
    return {fmt::format("{:.1f} cores", metric.figure.face_value() / time.face_value()),
            Ink::faint};
  }
  if (metric.name == metric::gpu_util) {
    const Figure& peak = result.figure(metric::gpu_util_peak);
    if (peak.is_known()) return {"at most " + figure_or_dash(peak, unit::percent), Ink::faint};
  }
  if (metric.name == metric::host_peak) {
    return {sparkline(result.timeline(timeline::host).points, timeline_width), Ink::cyan};
  }
  if (metric.name == metric::gpu_peak) {
    return {sparkline(result.timeline(timeline::gpu).points, timeline_width), Ink::green};
  }
  return {};
}

std::vector<std::string> details_of(const Metric& metric, const Result& result) {
  std::vector<std::string> lines;
  if (metric.name == metric::host_peak && result.timeline(timeline::host).at_peak.size() > 1) {
    lines.push_back(processes_at_peak(result.timeline(timeline::host).at_peak));
  }
  if (metric.name != metric::gpu_peak) return lines;
  if (result.timeline(timeline::gpu).at_peak.size() > 1) {
    lines.push_back(processes_at_peak(result.timeline(timeline::gpu).at_peak));
  }
  for (const DeviceResult& device : result.devices) {
    const Metric* peak = find_metric(device.metrics, metric::gpu_peak);
    if (!peak || !peak->figure.is_known() || peak->figure.face_value() == 0) continue;
    const Metric* busy = find_metric(device.metrics, metric::gpu_util);
    lines.push_back(fmt::format(
        "{} {}: {}{}", device.identity.label(), device.identity.name, figure_with_bound_sign(*peak),
        busy && busy->figure.is_known() ? ", " + figure_with_bound_sign(*busy) + " busy" : ""));
  }
  if (result.command && metric.scope == scope::device && metric.figure.face_value() > 0) {
    lines.emplace_back("the rise of whole devices, as the driver named none of our processes");
  }
  return lines;
}

std::string heading_of(const Result& result, const Terminal& terminal) {
  std::vector<std::string> facts;
  if (result.command && result.command->runs.total() > 1) {
    const RunCounts& runs = result.command->runs;
    if (runs.succeeded > 0) facts.push_back("median of " + counted(runs.succeeded, "run"));
    if (runs.failed > 0) facts.push_back(fmt::format("{} failed", runs.failed));
    if (runs.timed_out > 0) facts.push_back(fmt::format("{} timed out", runs.timed_out));
  }
  std::string heading = terminal.paint(shortened(title_of(result), terminal.columns), Ink::bold);
  if (!facts.empty()) heading += "  " + terminal.paint(join(facts, ", "), Ink::faint);
  if (!result.message.empty()) heading += "  " + terminal.paint(result.message, Ink::red);
  return heading + '\n';
}

/// Adds the unknown metrics. A GPU metric's line also stands for those that follow it with the same
/// reason, and one line stands for all if the result has nothing else.
void add_missing(Table& table, const std::vector<Metric>& metrics, ReasonsGiven* printed_reasons) {
  const bool has_one_reason = std::ranges::all_of(metrics, [&](const Metric& metric) {
    return !metric.figure.is_known() &&
           metric.figure.why_unknown().detail == metrics.front().figure.why_unknown().detail;
  });
  std::vector<std::pair<std::string, std::vector<std::string>>> by_reason;
  for (const Metric& metric : metrics) {
    if (metric.figure.is_known()) continue;
    const std::string& why = metric.figure.why_unknown().detail;
    const bool shares_line =
        !by_reason.empty() && by_reason.back().first == why &&
        (has_one_reason || by_reason.back().second.front().starts_with("gpu_"));
    if (!shares_line) by_reason.push_back({why, {}});
    by_reason.back().second.push_back(metric.name);
  }
  for (const auto& [why, names] : by_reason) {
    const std::string caption = has_one_reason ? "no figures"
                                : names.size() >= 3 && names.front() == metric::gpu_peak
                                    ? "gpu"
                                    : metric_label(names.front());
    if (printed_reasons && caption == "gpu" && !printed_reasons->insert(why).second) continue;
    table.add_spanning({{caption}, {"unknown: " + why, Ink::faint}});
  }
}

/// The tree of a result's phases, and in which of them its peaks came. Empty if it has none.
std::string phases_of(const Result& result, const Terminal& terminal) {
  if (result.phases.empty()) return {};
  const PhaseRows shown = phase_rows_of(result, 20);
  Table table("l" + std::string(shown.headings.size(), 'r'), 2);
  std::vector<std::string> headings = shown.headings;
  headings.insert(headings.begin(), "phase");
  table.add_heading(headings);
  for (const PhaseRow& row : shown.rows) {
    std::vector<Cell> cells{{std::string(2 * row.depth, ' ') + shortened(row.name, 40), Ink::cyan}};
    for (const std::string& figure : row.figures) cells.push_back({figure});
    table.add(std::move(cells));
  }
  if (shown.left_out > 0) {
    table.add_spanning(
        {{fmt::format("and {} more, which {} has", shown.left_out, vocabulary().whole_record),
          Ink::faint}});
  }
  std::string text = "\n" + table.render(terminal);
  for (const std::string& sentence : shown.remarks)
    text += "  " + terminal.paint(sentence, Ink::bold) + "\n";
  return text;
}

}  // namespace

std::string summary_of(const Result& result, const Terminal& terminal,
                       ReasonsGiven* printed_reasons) {
  Table table("lrll", 2);
  std::vector<std::string> warnings;
  warnings.reserve(result.warnings.size());
  for (const Warning& warning : result.warnings) warnings.push_back(warning.text);
  const auto add_warning = [&](const std::string& reason) {
    if (!reason.empty() && std::find(warnings.begin(), warnings.end(), reason) == warnings.end())
      warnings.push_back(reason);
  };
  for (const Metric& metric : result.metrics) {
    add_warning(metric.figure.why_lower_bound());
    add_warning(metric.figure.why_upper_bound());
    if (!metric.figure.is_known() || metric.name == metric::gpu_util_peak) continue;
    table.add({{metric_label(metric.name)},
               {figure_with_bound_sign(metric), Ink::bold},
               {spread_of(metric), Ink::faint},
               remark_on(metric, result)});
    for (const std::string& line : details_of(metric, result)) {
      table.add_spanning({{}, {}, {line, Ink::faint}});
    }
  }
  add_missing(table, result.metrics, printed_reasons);
  std::string text = heading_of(result, terminal) + table.render(terminal);
  const bool adds_up_ranks = std::ranges::any_of(result.why.profiles, &Profile::is_of_ranks);
  if (result.job) text += summary_of(*result.job, adds_up_ranks, terminal);
  text += phases_of(result, terminal) + format_profiles(result, terminal);
  for (const Result& phase : cases_of_phases(result)) {
    for (const Metric& metric : phase.metrics) add_warning(metric.figure.why_lower_bound());
  }
  for (const std::string& warning : warnings) {
    text += terminal.warning_line(warning);
  }
  return text;
}

std::string summary_of(const LimitVerdict& verdict, const Terminal& terminal) {
  const std::string mark = verdict.outcome == Gate::passed ? terminal.paint("ok:", Ink::green)
                           : verdict.outcome == Gate::failed
                               ? terminal.paint("FAILED:", Ink::red)
                               : terminal.paint("UNKNOWN:", Ink::yellow);
  return fmt::format("{} {}\n", mark, terminal.paint(verdict.explanation));
}

}  // namespace hiwater
