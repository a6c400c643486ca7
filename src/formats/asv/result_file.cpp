#include "formats/asv/result_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/json/writer.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "formats/format.hpp"
#include "record/json/record_json.hpp"
#include "record/metrics/repeats.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

// asv ignores a file with any other column.
constexpr std::array asv_columns{"result",     "params",        "version",       "started_at",
                                 "duration",   "stats_ci_99_a", "stats_ci_99_b", "stats_q_25",
                                 "stats_q_75", "stats_number",  "stats_repeat",  "samples",
                                 "profile"};
constexpr std::size_t max_combinations_per_row = 1'000'000;

std::int64_t milliseconds_of(const Record& context) {
  return std::llround(1000 *
                      context.commit->unix_time.value_or(context.started_unix_time.value_or(0)));
}

std::string asv_number(std::optional<double> number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "null";
}

/// The columns "stats_ci_99_a" to "samples", as JSON. asv needs them for its significance test.
std::array<std::string, 7> spread_columns(const Metric& metric) {
  std::map<std::string, double> known = metric.statistics;
  const std::vector<double>& samples = metric.samples;
  if (samples.size() > 1 && !known.contains("ci_99_low")) {
    const stats::Spread range = stats::spread(samples);
    const auto interval = stats::median_interval(samples, 0.99)
                              .value_or(stats::Interval{range.lowest, range.highest});
    known = {{"ci_99_low", interval.low},
             {"ci_99_high", interval.high},
             {"q1", stats::quantile(samples, 0.25)},
             {"q3", stats::quantile(samples, 0.75)},
             {"count", static_cast<double>(samples.size())}};
  } else if (!known.contains("ci_99_low") && known.contains("q1") && known.contains("q3") &&
             known["count"] > 1) {
    // A box plot's notch (a confidence interval for the median, from the IQR), widened to 99%.
    const double half_width = 2.39 * (known["q3"] - known["q1"]) / std::sqrt(known["count"]);
    known["ci_99_low"] = metric.figure.face_value() - half_width;
    known["ci_99_high"] = metric.figure.face_value() + half_width;
  }
  const bool has_interval = known.contains("ci_99_low");
  const auto column = [&](const char* name) {
    return asv_number(has_interval && known.contains(name) ? std::optional(known[name])
                                                           : std::nullopt);
  };
  json::Writer list;
  list.array(samples);
  return {column("ci_99_low"),
          column("ci_99_high"),
          column("q1"),
          column("q3"),
          has_interval ? "1" : "null",
          column("count"),
          samples.empty() ? "null" : list.take()};
}

}  // namespace

void AsvResultFile::Row::put(const std::vector<std::string>& values, Entry incoming) {
  if (params.size() != values.size()) entries.clear();
  params.resize(values.size());
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    if (std::find(params[axis].begin(), params[axis].end(), values[axis]) == params[axis].end())
      params[axis].push_back(values[axis]);
  }
  const auto [entry, is_first] = entries.try_emplace(values, incoming);
  Entry& old = entry->second;
  if (is_first || (old.is_new && incoming.status != Status::ok)) return;
  if (old.is_new && old.status == Status::ok) {
    Repeats both;
    both.add(incoming.metric);
    both.add(old.metric);
    incoming.metric = both.applied_to(incoming.metric);
  }
  old = std::move(incoming);
}

std::vector<std::string> AsvResultFile::Row::columns() const {
  if (!original_columns.empty()) return original_columns;
  std::size_t combinations = 1;
  for (const auto& values : params)
    combinations = std::min(combinations * values.size(), max_combinations_per_row + 1);
  if (combinations > max_combinations_per_row)
    throw Error(
        "a benchmark has over a million combinations of parameters, and ASV stores every one");

  std::array<std::vector<std::string>, 8> lists;
  for (std::size_t index = 0; index < combinations; ++index) {
    std::vector<std::string> values;
    values.reserve(params.size());
    std::size_t stride = combinations;
    for (const auto& axis : params)
      values.push_back(axis[index / (stride /= axis.size()) % axis.size()]);
    const auto found = entries.find(values);
    const Status status = found == entries.end() ? Status::skipped : found->second.status;
    // The bare NaN is deliberate: in ASV, NaN means "skipped" and null means "failed".
    lists[0].push_back(status == Status::ok ? asv_number(found->second.metric.figure.face_value())
                       : status == Status::skipped ? "NaN"
                                                   : "null");
    const auto spread = spread_columns(status == Status::ok ? found->second.metric : Metric{});
    for (std::size_t i = 0; i < spread.size(); ++i) lists[i + 1].push_back(spread[i]);
  }
  json::Writer axes;
  axes.array(params, [&](const auto& values) { axes.array(values); });
  std::vector<std::string> all{"[" + join(lists[0], ",") + "]", axes.take(),
                               version.empty() ? "null" : version, "null", "null"};
  for (std::size_t i = 1; i < lists.size(); ++i) {
    const bool all_null =
        std::all_of(lists[i].begin(), lists[i].end(), [](auto& item) { return item == "null"; });
    all.push_back(all_null ? "null" : "[" + join(lists[i], ",") + "]");
  }
  return all;
}

void AsvResultFile::load(const json::Node& root, const AsvBenchmarks& listed) {
  // Clear the units so that `read_asv` does not rescale the values from the folder's units.
  AsvFolder folder{listed};
  for (auto& [name, benchmark] : folder.benchmarks) benchmark.unit.clear();
  if (!is_asv_result(root)) root.reject("it is no ASV result file", "move it away");
  const Record old = read_asv(root, {.asv = &folder});
  for (const Result& result : old.results) {
    std::vector<std::string> values;
    for (const auto& [name, value] : result.params) values.push_back(value);
    Row& row = rows_[result.name];
    row.put(values,
            {result.status, result.metrics.empty() ? Metric{} : result.metrics.front(), false});
    if (row.version.empty() && !result.version.empty())
      append_json_string(row.version, result.version);
  }
  const auto columns = root.find("result_columns");
  for (const auto& [name, node] : root.at("results").members()) {
    if (!columns || node.is_null()) continue;
    Row& row = rows_[std::string(name)];
    row.original_columns.assign(asv_columns.size(), "null");
    const std::vector<json::Node> names = columns->items();
    const std::vector<json::Node> cells = node.items();
    for (std::size_t i = 0; i < std::min(names.size(), cells.size()); ++i) {
      const auto* column_name = std::find(asv_columns.begin(), asv_columns.end(), names[i].text());
      if (column_name != asv_columns.end())
        row.original_columns[column_name - asv_columns.begin()] = cells[i].as_json();
    }
    if (row.original_columns[2] != "null") row.version = row.original_columns[2];
  }
}

void AsvResultFile::add(const AsvCell& cell, const AsvBenchmark& benchmark) {
  Row& row = rows_[cell.benchmark];
  const std::string& version = cell.version.empty() ? benchmark.version : cell.version;
  if (!row.version.empty() && row.version != version) row = {};
  row.version = version;
  row.original_columns.clear();
  row.put(asv_values_of(cell, benchmark), {cell.status, cell.metric, true});
}

Params asv_machine_facts(const Machine& machine, const std::string& name) {
  Params facts{{"machine", name}};
  const Params known{{"arch", machine.arch},
                     {"cpu", machine.cpu},
                     {"os", machine.os},
                     {"gpu", join(machine.gpus, ", ")},
                     {"num_cpu", machine.cpu_count ? std::to_string(*machine.cpu_count) : ""}};
  for (const auto& [key, value] : known) {
    if (!value.empty()) facts[key] = value;
  }
  return facts;
}

std::string AsvResultFile::to_format_1_json(const Record& context, const AsvdbSeries& series,
                                            const Params& requirements) const {
  json::Writer out;
  out.object([&] {
    write_params(out.key("params"), series.params);
    write_params(out.key("requirements"), requirements);
    out.key("results").object([&] {
      for (const auto& [name, row] : rows_) {
        std::vector<std::string> cells = row.columns();
        // asvdb uses null for a combination that was not run.
        for (std::size_t at = 0; (at = cells[0].find("NaN", at)) != std::string::npos;)
          cells[0].replace(at, 3, "null");
        out.key(name).object([&] {
          out.key("params").raw(cells[1]);
          out.key("result").raw(cells[0]);
        });
      }
    });
    out.field("commit_hash", context.commit->hash);
    out.field("branch", context.commit->branch);
    out.field("date", milliseconds_of(context));
    out.field("python", *series.params.find("python"));
    out.field("version", 1);
  });
  return out.line();
}

std::string AsvResultFile::to_json(const Record& context, const std::string& machine,
                                   const std::string& environment,
                                   const AsvdbSeries* series) const {
  Params facts = asv_machine_facts(context.machine, machine);
  Params requirements;
  Params variables;
  for (const auto& [key, value] : context.environment) {
    if (key.starts_with("env-")) {
      variables[key.substr(4)] = value;
    } else if (key != "name" && !facts.find(key)) {
      facts[key] = value;
      if (key != "python" && key != "cuda") requirements[key] = value;
    }
  }
  if (series && series->uses_format_1) return to_format_1_json(context, *series, requirements);
  if (series) facts = series->params;
  json::Writer out;
  out.object([&] {
    out.field("commit_hash", context.commit->hash);
    out.field("env_name", environment);
    out.field("date", milliseconds_of(context));
    write_params(out.key("params"), facts);
    out.field("python", facts.find("python") ? *facts.find("python") : "");
    write_params(out.key("requirements"), requirements);
    write_params(out.key("env_vars"), variables);
    out.key("result_columns").array(asv_columns);
    out.key("results").object([&] {
      for (const auto& [name, row] : rows_) {
        std::vector<std::string> cells = row.columns();
        while (cells.size() > 3 && cells.back() == "null") cells.pop_back();
        out.key(name).array(cells, [&](const std::string& cell) { out.raw(cell); });
      }
    });
    write_params(out.key("durations"), {});
    out.field("version", 2);
  });
  return out.line();
}

}  // namespace hiwater
