#include "report/phase_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/cells.hpp"

namespace hiwater {
namespace {

struct FlatPhase {
  const Result* phase;
  std::string path;
  std::size_t depth;
  double priority;  // At least that of any descendant, so that a kept phase keeps its ancestors.
};

bool is_same_or_ancestor(const std::string& path, const std::string& inner) {
  return inner == path || inner.starts_with(path + phase_separator);
}

/// Appends the descendants of `outer` in pre-order. Returns the highest priority among them.
double flatten_phases(std::vector<FlatPhase>& all, const Result& outer, const std::string& prefix,
                      std::size_t depth, const PhaseTimeline& notable) {
  double max_priority = 0;
  for (const Result& phase : outer.phases) {
    const std::string path = prefix + phase.name;
    const std::size_t at = all.size();
    all.push_back({&phase, path, depth});
    const Figure& time = phase.figure(metric::time);
    double priority =
        std::max(flatten_phases(all, phase, path + phase_separator, depth + 1, notable),
                 time.is_known() ? time.face_value() : 0);
    for (const std::string& inner : {notable.host_peak, notable.gpu_peak, notable.died})
      priority = is_same_or_ancestor(path, inner) ? INFINITY : priority;
    max_priority = std::max(max_priority, all[at].priority = priority);
  }
  return max_priority;
}

struct PhaseColumn {
  const char* metric;
  const char* heading;
};

/// There is room for only one pair of GPU columns. The allocator's live bytes are preferred, since
/// they say more than the driver's total.
std::vector<PhaseColumn> columns_for(const std::vector<FlatPhase>& all) {
  const auto any_has = [&](const char* name) {
    return std::ranges::any_of(all, [&](const FlatPhase& flat) {
      const Figure& figure = flat.phase->figure(name);
      return figure.is_known() && figure.face_value() > 0;
    });
  };
  std::vector<PhaseColumn> columns{{metric::time, "time"}};
  if (any_has(metric::host_peak))
    columns.insert(columns.end(),
                   {{metric::host_peak, "host peak"}, {metric::host_growth, "growth"}});
  if (any_has(metric::allocator_peak)) {
    columns.insert(columns.end(), {{metric::allocator_peak, "allocator peak"},
                                   {metric::allocator_growth, "growth"}});
  } else if (any_has(metric::gpu_peak)) {
    columns.insert(columns.end(), {{metric::gpu_peak, "gpu peak"}, {metric::gpu_growth, "growth"}});
  }
  return columns;
}

std::vector<std::string> remarks_on(const Result& result, const PhaseTimeline& notable) {
  std::vector<std::string> remarks;
  if (!notable.host_peak.empty() && notable.host_peak == notable.gpu_peak) {
    remarks.push_back(fmt::format("The host and GPU peaks came in {}.", notable.host_peak));
  } else if (result.phase_timeline) {
    remarks.push_back(notable.host_peak.empty()
                          ? "The host peak came outside these phases."
                          : fmt::format("The host peak came in {}.", notable.host_peak));
    if (!notable.gpu_peak.empty())
      remarks.push_back(fmt::format("The GPU peak came in {}.", notable.gpu_peak));
  }
  // If the command itself exited normally, the process that died may be a worker that the command
  // killed while shutting down.
  const int status = result.command ? result.command->exit_status : 0;
  const bool was_killed = status > 128 || (result.command && result.command->runs.timed_out > 0);
  if (!notable.died.empty())
    remarks.push_back(fmt::format(
        "{} in {}.", was_killed ? "The process died" : "One of its processes ended", notable.died));
  return remarks;
}

}  // namespace

PhaseRows phase_rows_of(const Result& result, std::size_t max_rows) {
  const PhaseTimeline none;
  const PhaseTimeline& notable = result.phase_timeline ? *result.phase_timeline : none;
  std::vector<FlatPhase> all;
  flatten_phases(all, result, "", 0, notable);
  const std::vector<PhaseColumn> columns = columns_for(all);

  std::vector<const FlatPhase*> kept;
  kept.reserve(all.size());
  for (const FlatPhase& flat : all) kept.push_back(&flat);
  std::ranges::stable_sort(kept, std::greater(), &FlatPhase::priority);
  kept.resize(std::min(kept.size(), max_rows));
  std::ranges::sort(kept);

  PhaseRows shown{{"count"}, {}, all.size() - kept.size(), remarks_on(result, notable)};
  for (const PhaseColumn& column : columns) shown.headings.emplace_back(column.heading);
  for (const FlatPhase* flat : kept) {
    PhaseRow& row = shown.rows.emplace_back(
        PhaseRow{flat->phase->name, flat->path, flat->depth, {std::to_string(flat->phase->count)}});
    for (const PhaseColumn& column : columns) {
      const Metric* metric = find_metric(flat->phase->metrics, column.metric);
      row.figures.push_back(metric ? figure_with_bound_sign(*metric) : no_figure);
    }
  }
  return shown;
}

}  // namespace hiwater
