#include "formats/asv/naming.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash/digest.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "record/history/series.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_name_bytes = 160;  // asv uses benchmark names as file names.

std::string valid_benchmark_name(const std::string& name) {
  if (name == "version") return "version_";  // benchmarks.json has a member of that name.
  if (name.size() <= max_name_bytes) return name;
  std::size_t end = max_name_bytes - 9;
  while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xc0U) == 0x80) --end;
  return name.substr(0, end) + "-" + digest_of(name).substr(0, 8);
}

void transform_figures(Metric& metric, const auto& function) {
  if (metric.figure.is_known())
    metric.figure = metric.figure.with_value(function(metric.figure.face_value()));
  for (double& sample : metric.samples) sample = function(sample);
  for (auto& [name, value] : metric.statistics) {
    if (name != "count") value = function(value);
  }
}

/// asv treats every increase as a regression, so higher-is-better metrics are exported as 1/x.
Metric inverted(Metric metric) {
  metric.statistics.clear();
  transform_figures(metric, [](double value) { return 1 / value; });
  metric.name = metric.name == metric::items_per_second   ? "seconds_per_item"
                : metric.name == metric::bytes_per_second ? "seconds_per_byte"
                                                          : "inverse_" + metric.name;
  metric.unit = metric.name.starts_with("seconds_") ? unit::seconds
                : metric.unit.empty()               ? ""
                                                    : "1/(" + metric.unit + ")";
  return metric;
}

/// The name that RAPIDS's tools give this metric, such as "x_gpumem", if the folder lists it.
std::optional<std::string> existing_rapids_name(const Result& result, const Metric& metric,
                                                const AsvBenchmarks& listed) {
  const char* suffix = metric.name == metric::time               ? "_time"
                       : metric.name == metric::bytes_per_second ? "_throughput"
                       : metric.name == metric::gpu_allocated || metric.name == metric::gpu_growth
                           ? "_gpumem"
                       : metric.name == metric::gpu_leaked ? "_gpu_leaked_mem"
                       : metric.name == metric::gpu_util   ? "_gpuutil"
                                                           : nullptr;
  if (!suffix) return std::nullopt;
  const std::string name = result.name + suffix;
  // Those tools never list both "x" and "x_time". If both exist, they are unrelated benchmarks.
  if (metric.name == metric::time && listed.contains(result.name)) return std::nullopt;
  return listed.contains(name) ? std::optional(name) : std::nullopt;
}

/// How many of `params` the benchmark knows by name.
std::size_t count_listed(const AsvBenchmark& benchmark, const Params& params) {
  return std::ranges::count_if(params, [&](const Params::Entry& param) {
    return std::ranges::count(benchmark.param_names, param.first) > 0;
  });
}

bool matches_params_by_position(const AsvBenchmark& benchmark, const Params& params) {
  return params.size() == benchmark.param_names.size() && count_listed(benchmark, params) == 0;
}

bool is_compatible(const AsvBenchmark& benchmark, const AsvCell& cell) {
  const bool same_kind = cell.status != Status::ok ||
                         to_base_unit(benchmark.unit).name == cell.metric.unit ||
                         (cell.metric.unit.empty() && benchmark.unit == "unit");
  return same_kind && (count_listed(benchmark, cell.params) == cell.params.size() ||
                       matches_params_by_position(benchmark, cell.params));
}

AsvBenchmark new_listing(const AsvCell& cell) {
  const std::string& unit = cell.metric.unit;
  AsvBenchmark benchmark{unit.empty()                     ? "unit"
                         : unit == unit::bytes_per_second ? "bps"
                                                          : unit,
                         unit == unit::seconds                   ? "time"
                         : cell.metric.name == metric::host_peak ? "peakmemory"
                         : unit == unit::bytes                   ? "memory"
                                                                 : "track",
                         cell.version};
  for (const auto& [name, value] : cell.params) benchmark.param_names.push_back(name);
  benchmark.params.resize(cell.params.size());
  benchmark.other_members = {{"code", "\"\""}, {"timeout", "60"}};
  return benchmark;
}

/// Finds or adds the cell's benchmark in `listed`, and converts the cell to that benchmark's unit.
void register_cell(AsvCell& cell, AsvBenchmarks& listed) {
  cell.benchmark = valid_benchmark_name(cell.benchmark);
  auto entry = listed.find(cell.benchmark);
  cell.has_listed_version = entry == listed.end() || cell.version.empty() ||
                            entry->second.version.empty() || cell.version == entry->second.version;
  // One benchmark cannot have two sets of parameters or two kinds of unit, so derive a new name.
  if (cell.has_listed_version && entry != listed.end() && !is_compatible(entry->second, cell)) {
    std::vector<std::string> qualifiers{cell.metric.unit};
    for (const auto& [name, value] : cell.params) qualifiers.push_back(name);
    cell.benchmark =
        valid_benchmark_name(fmt::format("{}[{}]", cell.benchmark, join(qualifiers, ",")));
    entry = listed.find(cell.benchmark);
  }
  if (entry == listed.end()) entry = listed.emplace(cell.benchmark, new_listing(cell)).first;
  AsvBenchmark& benchmark = entry->second;
  const double factor = to_base_unit(benchmark.unit).factor;
  transform_figures(cell.metric, [&](double value) { return value / factor; });
  if (!cell.has_listed_version) return;
  const std::vector<std::string> values = asv_values_of(cell, benchmark);
  benchmark.params.resize(values.size());
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    auto& known = benchmark.params[axis];
    if (std::find(known.begin(), known.end(), values[axis]) == known.end())
      known.push_back(values[axis]);
  }
}

}  // namespace

std::vector<std::string> asv_values_of(const AsvCell& cell, const AsvBenchmark& benchmark) {
  std::vector<std::string> values;
  if (!cell.has_listed_version || matches_params_by_position(benchmark, cell.params)) {
    for (const auto& [name, value] : cell.params) values.push_back(value);
    return values;
  }
  for (const std::string& name : benchmark.param_names)
    values.push_back(cell.params.find(name) ? *cell.params.find(name) : "None");
  return values;
}

std::vector<AsvCell> asv_cells_of(const Record& record, AsvNames names, AsvBenchmarks& listed) {
  const bool keeps_names = names == AsvNames::as_given || record.source.has_asv_names();
  std::vector<AsvCell> cells;
  for (const Result& result : record.results) {
    AsvCell blank{
        result.name, "", result.params, true, result.status, new_metric(metric::time, {})};
    if (!result.version.empty()) append_json_string(blank.version, result.version);
    if (result.status != Status::ok) {
      if (!keeps_names)
        blank.benchmark = existing_rapids_name(result, blank.metric, listed).value_or(result.name);
      cells.push_back(blank);
      continue;
    }
    for (const Metric& metric : result.metrics) {
      // ASV cannot mark a lower bound, and would draw it as an improvement.
      if (!metric.figure.is_known() || metric.figure.bounds().is_lower) continue;
      AsvCell& cell = cells.emplace_back(blank);
      cell.metric = metric;
      if (keeps_names) continue;
      if (const auto rapids_name = existing_rapids_name(result, metric, listed)) {
        cell.benchmark = *rapids_name;
        continue;
      }
      if (preference_of(record.source, result, metric).better == Direction::higher)
        cell.metric = inverted(metric);
      if (metric.name != metric::time) cell.benchmark += "." + cell.metric.name;
    }
  }
  // Successful cells go first, since only they know the unit of a new benchmark.
  for (const bool with_figure : {true, false}) {
    for (AsvCell& cell : cells) {
      if ((cell.status == Status::ok) == with_figure) register_cell(cell, listed);
    }
  }
  return cells;
}

std::string safe_file_name(const std::string& name) {
  std::string safe = name.substr(0, 100);
  const auto is_unsafe = [](char c) {
    return !std::isalnum(static_cast<unsigned char>(c)) &&
           std::string_view("-_.+").find(c) == std::string_view::npos;
  };
  std::replace_if(safe.begin(), safe.end(), is_unsafe, '_');
  if (safe.empty() || safe.front() == '.' || safe == "benchmarks.json")
    safe.insert(safe.begin(), '_');
  return safe == name ? safe : safe + "-" + digest_of(name).substr(0, 6);
}

}  // namespace hiwater
