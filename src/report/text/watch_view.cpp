#include "report/text/watch_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "record/record.hpp"
#include "report/cells.hpp"
#include "report/text/sparkline.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

/// One row of the table, for either a device or a process tree. `device` is null for a tree.
struct GaugeRow {
  std::string label;
  std::string name;
  const Gauge& gauge;
  bool gone;
  const WatchedDevice* device = nullptr;
};

std::vector<GaugeRow> rows_of(const WatchFrame& frame) {
  std::vector<GaugeRow> rows;
  for (const WatchedTree& tree : frame.trees) {
    const std::string name = fmt::format("{} {}", tree.pid, tree.name);
    rows.push_back({"host", name, tree.host, tree.gone});
    if (!frame.devices.empty()) rows.push_back({"gpu", name, tree.gpu, tree.gone});
  }
  for (const WatchedDevice& watched : frame.devices) {
    rows.push_back({identity_of(watched.device).label(), watched.device.name, watched.memory,
                    watched.gone, &watched});
  }
  return rows;
}

/// A device's plot is scaled to its total memory, and a process tree's to its peak.
std::string history_plot(const GaugeRow& row, int columns) {
  const Gauge& gauge = row.gauge;
  const bool has_total = row.device && row.device->device.memory_total;
  const Bytes top = has_total ? row.device->device.memory_total.value() : gauge.peak.value_or(0);
  const auto shown = std::min<std::ptrdiff_t>(std::max(columns, 0), std::ssize(gauge.history));
  return sparkline({gauge.history.end() - shown, gauge.history.end()}, 0, static_cast<double>(top));
}

std::vector<Cell> figures_of(const GaugeRow& row, bool is_wide) {
  std::vector<Cell> cells{{row.label, Ink::bold},
                          {shortened(row.name, is_wide ? 32 : 16)},
                          {row.gone ? "gone" : figure_or_dash(row.gauge.now, unit::bytes),
                           row.gone ? Ink::red : Ink::bold},
                          {figure_or_dash(row.gauge.peak, unit::bytes), Ink::yellow}};
  cells.resize(8);
  if (!row.device || row.gone) return cells;
  const Device& device = row.device->device;
  cells[4] = {figure_or_dash(device.memory_total, unit::bytes)};
  cells[5] = {figure_or_dash(device.utilization, unit::percent)};
  if (is_wide) cells[6] = {figure_or_dash(device.power, unit::watts)};
  if (is_wide) cells[7] = {figure_or_dash(device.temperature, unit::celsius)};
  return cells;
}

Table gauge_table(const WatchFrame& frame, bool is_wide, int plot_columns) {
  const char* total = frame.devices.empty() ? "" : "total";
  const char* busy = frame.devices.empty() ? "" : "busy";
  const bool shows_sensors = is_wide && !frame.devices.empty();
  Table table("llrrrrrrl");
  table.add_heading({"", "", "now", "peak", total, busy, shows_sensors ? "power" : "",
                     shows_sensors ? "temp" : "", plot_columns > 0 ? "history" : ""});
  for (const GaugeRow& row : rows_of(frame)) {
    std::vector<Cell> cells = figures_of(row, is_wide);
    cells.push_back(
        {history_plot(row, plot_columns), row.label == "host" ? Ink::cyan : Ink::green});
    table.add(std::move(cells));
  }
  return table;
}

Table process_table(const WatchFrame& frame) {
  Table table("lrlr");
  bool has_heading = false;
  for (const WatchedDevice& watched : frame.devices) {
    if (!watched.device.processes) continue;
    for (const DeviceProcess& process : watched.device.processes.value()) {
      if (!std::exchange(has_heading, true)) table.add_heading({"", "pid", "process", "memory"});
      table.add({{identity_of(watched.device).label()},
                 {std::to_string(process.pid)},
                 {process.name},
                 {figure_or_dash(process.memory_used, unit::bytes)}});
    }
  }
  return table;
}

/// Says whether the floor of the tree's host memory, the level it keeps falling back to, is rising.
std::string floor_trend_text(const WatchedTree& tree, const Terminal& terminal) {
  const std::string subject =
      terminal.paint(fmt::format("The floor of {} {}", tree.pid, tree.name));
  if (!tree.floor) return subject + " takes a longer watch to tell.\n";
  const FloorTrend& floor = *tree.floor;
  const auto size = [](double bytes) {
    return (bytes < 0 ? "-" : "") + format_bytes(std::llround(std::abs(bytes)));
  };
  const bool is_growing = floor.verdict == FloorTrend::Verdict::growing;
  std::string verdict = floor.high < 0 ? "is falling" : "shows no lasting rise";
  if (floor.verdict == FloorTrend::Verdict::unknown) verdict = "rose, and may be growing";
  if (is_growing) verdict = terminal.paint("is rising", Ink::yellow);
  return fmt::format("{} {}: {} an hour over the last {} (95%: {} to {}).\n{}", subject, verdict,
                     size(floor.rise), format_seconds(floor.seconds), size(floor.low),
                     size(floor.high),
                     is_growing ? "`hiwater why` names the lines that grow.\n" : "");
}

}  // namespace

std::string live_view_of(const WatchFrame& frame, const Terminal& terminal) {
  const bool is_wide = terminal.columns >= 110;
  const std::string without_plots = gauge_table(frame, is_wide, 0).render({});
  int figures_width = 0;
  for (const std::string_view line : split(without_plots, '\n')) {
    figures_width = std::max(figures_width, width_of(line));
  }
  const std::string title =
      fmt::format("hiwater watch, {}; q quits", format_seconds(std::round(frame.seconds)));
  const std::string whole = terminal.paint(shortened(title, terminal.columns), Ink::faint) +
                            "\n\n" +
                            gauge_table(frame, is_wide, terminal.columns - figures_width - 3)
                                .render(terminal, Table::Overflow::cut) +
                            '\n' + process_table(frame).render(terminal, Table::Overflow::cut);

  std::vector<std::string> lines;
  for (const std::string_view line : split(trim(whole), '\n')) lines.emplace_back(line);
  if (const int hidden = static_cast<int>(lines.size()) - terminal.rows; hidden > 0) {
    lines.resize(std::max(terminal.rows - 1, 0));
    lines.push_back(shortened(fmt::format("… {} more lines", hidden + 1), terminal.columns));
  }
  return join(lines, "\n");
}

std::string plain_lines_of(const WatchFrame& frame) {
  std::string text;
  for (const GaugeRow& row : rows_of(frame)) {
    if (row.gone) continue;
    text += fmt::format("{}  {}  {}  now {}  peak {}", format_local(frame.unix_time, "%T", 3),
                        row.label, printable(row.name), figure_or_dash(row.gauge.now, unit::bytes),
                        figure_or_dash(row.gauge.peak, unit::bytes));
    if (row.device)
      text += "  busy " + figure_or_dash(row.device->device.utilization, unit::percent);
    text += '\n';
  }
  return text;
}

std::string new_peaks_of(const WatchFrame& frame) {
  std::string text;
  for (const GaugeRow& row : rows_of(frame)) {
    if (!row.gauge.peak_is_new) continue;
    text +=
        fmt::format("{}  {}  {}  peak {} ({} bytes)\n", format_local(frame.unix_time, "%T", 3),
                    row.label, printable(row.name), format_bytes(*row.gauge.peak), *row.gauge.peak);
  }
  return text;
}

std::string closing_peaks_of(const WatchFrame& frame, const Terminal& terminal) {
  Table table("llrl", 2);
  for (const GaugeRow& row : rows_of(frame)) {
    std::string remark;
    if (row.device && row.device->peak_utilization) {
      remark = figure_or_dash(row.device->peak_utilization, unit::percent) + " busy";
    }
    if (!row.gauge.now && (row.device || !row.gone)) remark = row.gauge.now.why().detail;
    table.add({{row.label},
               {row.name},
               {figure_or_dash(row.gauge.peak, unit::bytes), Ink::bold},
               {remark, Ink::faint}});
  }
  std::string text =
      fmt::format("Peaks over {}:\n{}", format_seconds(frame.seconds), table.render(terminal));
  for (const WatchedTree& tree : frame.trees) text += floor_trend_text(tree, terminal);
  return text;
}

}  // namespace hiwater
