// Reads result files of airspeed velocity (ASV), and of RAPIDS's asvdb, which writes format 1:
//   format 1: {"commit_hash": …, "results": {"time_sort": {"params": [["1", "2"]], "result": …}}}
//   format 2: {"commit_hash": …, "result_columns": ["result", …], "results": {"time_sort": […]}}

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/asv/folder.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "record/metrics/direction.hpp"

namespace hiwater {
namespace {

using json::Node;

constexpr std::size_t max_combinations = 1'000'000;

/// One benchmark's row, in either format. Each list of values has one item per combination of
/// parameters, with the last parameter varying fastest.
struct AsvRow {
  std::optional<Node> result;
  std::vector<std::vector<std::string>> params;
  std::string version;
  std::vector<Node> samples;
  std::vector<std::pair<const char*, std::vector<Node>>> statistics;
  std::vector<Node> format_1_statistics;
};

std::vector<Node> as_list(const std::optional<Node>& node) {
  if (!node || node->is_null()) return {};
  return node->kind() == Node::Kind::array ? node->items() : std::vector{*node};
}

std::vector<std::vector<std::string>> read_asv_params(const Node& lists) {
  std::vector<std::vector<std::string>> params;
  for (const Node& list : lists.items()) {
    auto& values = params.emplace_back();
    for (const Node& value : list.items()) values.push_back(value.label());
  }
  return params;
}

AsvRow format_2_row(const Node& node, const std::vector<Node>& columns) {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> statistics{
      {{"stats_ci_99_a", "ci_99_low"},
       {"stats_ci_99_b", "ci_99_high"},
       {"stats_q_25", "q1"},
       {"stats_q_75", "q3"},
       {"stats_repeat", "count"}}};
  AsvRow row;
  const std::vector<Node> cells = node.items();
  for (std::size_t i = 0; i < std::min(cells.size(), columns.size()); ++i) {
    const std::string_view column = columns[i].text();
    if (column == "result") row.result = cells[i];
    if (cells[i].is_null()) continue;
    if (column == "params") row.params = read_asv_params(cells[i]);
    if (column == "version") row.version = cells[i].label();
    if (column == "samples") row.samples = cells[i].items();
    for (const auto& [asv_name, our_name] : statistics) {
      if (column == asv_name) row.statistics.emplace_back(our_name, as_list(cells[i]));
    }
  }
  return row;
}

AsvRow format_1_row(const Node& node) {
  if (node.kind() != Node::Kind::object) return {node};
  AsvRow row{node.find("result")};
  if (const auto params = node.find("params")) row.params = read_asv_params(*params);
  row.samples = as_list(node.find("samples"));
  row.format_1_statistics = as_list(node.find("stats"));
  return row;
}

/// An empty metric for the benchmark; `factor` receives the multiplier to base units. If the
/// benchmark is not in benchmarks.json, its kind is inferred from its name (time…, mem_, peakmem_).
Metric metric_of(std::string_view name, const AsvBenchmark* listing, double& factor) {
  const std::string_view method = name.substr(name.rfind('.') + 1);
  const bool is_peak = listing ? listing->type == "peakmemory" : method.starts_with("peakmem_");
  const BaseUnit base = to_base_unit(listing                                 ? listing->unit
                                     : method.starts_with("time")            ? unit::seconds
                                     : is_peak || method.starts_with("mem_") ? unit::bytes
                                                                             : "");
  factor = base.factor;
  Metric metric{.name = base.name == unit::seconds ? metric::time
                        : base.name != unit::bytes ? "value"
                        : is_peak                  ? metric::host_peak
                                                   : "memory",
                .unit = base.name};
  const Preference preference = preference_for(metric.name, metric.unit);
  if (preference.better == Direction::higher && !preference.is_guessed)
    metric.better = Direction::higher;
  return metric;
}

void fill_metric(Metric& metric, const AsvRow& row, std::size_t index, const Node& value,
                 double factor) {
  const auto scaled = [&](const Node& number) {
    const double figure =
        (metric.unit == unit::seconds ? seconds_in(number) : number.number()) * factor;
    if (!std::isfinite(figure)) number.reject("the figure is too large");
    return figure;
  };
  metric.figure = scaled(value);
  for (const Node& sample :
       index < row.samples.size() ? as_list(row.samples[index]) : std::vector<Node>()) {
    if (!sample.is_null()) metric.samples.push_back(scaled(sample));
  }
  const auto keep = [&](const char* name, const Node& number) {
    if (number.kind() != Node::Kind::number || !std::isfinite(number.number() * factor)) return;
    metric.statistics[name] = number.number() * (name == std::string_view("count") ? 1 : factor);
  };
  for (const auto& [name, list] : row.statistics) {
    if (index < list.size()) keep(name, list[index]);
  }
  if (index >= row.format_1_statistics.size()) return;
  const Node& statistics = row.format_1_statistics[index];
  for (const auto& [asv_name, our_name] :
       {std::pair("q_25", "q1"), {"q_75", "q3"}, {"repeat", "count"}}) {
    if (const auto number = statistics.find(asv_name)) keep(our_name, *number);
  }
  if (const auto interval = as_list(statistics.find("ci_99")); interval.size() == 2) {
    keep("ci_99_low", interval[0]);
    keep("ci_99_high", interval[1]);
  }
}

void add_results(Record& record, std::string_view name, const Node& node, const AsvRow& row,
                 const AsvBenchmark* listing, bool from_asvdb) {
  std::size_t combinations = 1;
  for (const auto& values : row.params)
    combinations = std::min(combinations * values.size(), max_combinations + 1);
  const bool row_has_no_values = !row.result || row.result->is_null();
  const std::vector<Node> values = as_list(row.result);
  if (combinations > max_combinations || (!row_has_no_values && values.size() != combinations)) {
    node.reject(fmt::format("it has {} for {}", counted(values.size(), "value"),
                            counted(combinations, "combination")));
  }
  double factor = 1;
  const Metric blank = metric_of(name, listing, factor);
  const bool names_fit = listing && listing->param_names.size() == row.params.size();
  for (std::size_t index = 0; index < (row_has_no_values && combinations > 1000 ? 1 : combinations);
       ++index) {
    const std::optional<Node> value = row_has_no_values ? row.result : values[index];
    const bool has_value = value && !value->is_null();
    // asvdb fills the combinations that nobody ran with null, and an unknown utilisation with -1.
    if (from_asvdb && (!has_value || (blank.unit == unit::percent && value->number() == -1)))
      continue;
    Result& result =
        add_result(record.results, {.name = std::string(name), .version = row.version});
    std::size_t stride = combinations;
    for (std::size_t axis = 0; axis < row.params.size(); ++axis) {
      stride /= row.params[axis].size();
      const std::string axis_name = names_fit && !result.params.find(listing->param_names[axis])
                                        ? listing->param_names[axis]
                                        : fmt::format("param{}", axis + 1);
      result.params[axis_name] = row.params[axis][index / stride % row.params[axis].size()];
    }
    if (has_value) {
      fill_metric(result.metrics.emplace_back(blank), row, index, *value, factor);
    } else {
      result.status = value && value->is_nan() ? Status::skipped : Status::failed;
    }
  }
}

void read_machine_and_environment(Record& record, const Node& root, const AsvFolder& folder) {
  auto facts = folder.machine;
  facts.erase("version");
  const std::string machine_of_folder = facts.contains("machine") ? facts["machine"] : "";
  for (const auto& [key, value] : root.at("params").members())
    facts[std::string(key)] = value.is_null() ? "" : value.label();
  if (!machine_of_folder.empty() && facts["machine"] != machine_of_folder) {
    root.at("params").reject(fmt::format("it is of the machine '{}', in the folder of '{}'",
                                         facts["machine"], machine_of_folder));
  }
  const auto take = [&](const char* key) {
    const auto entry = facts.extract(key);
    return entry ? entry.mapped() : std::string();
  };
  record.machine = {take("machine"), take("os"),  "",
                    take("arch"),    take("cpu"), to_number<int>(take("num_cpu"))};
  if (const std::string gpu = take("gpu"); !gpu.empty()) record.machine.gpus = {gpu};
  take("ram");  // Discarded: it is free text, in any unit.
  take("gpuRam");

  if (root.find("env_name")) record.environment["name"] = root.label_at("env_name");
  for (const char* group : {"requirements", "env_vars"}) {
    const auto all = root.find(group);
    if (!all || all->kind() != Node::Kind::object) continue;
    for (const auto& [key, value] : all->members()) {
      if (!value.is_null())
        facts[fmt::format("{}{}", group[0] == 'e' ? "env-" : "", key)] = value.label();
    }
  }
  if (root.find("python")) facts["python"] = root.label_at("python");
  for (const auto& [key, value] : facts) record.environment[key] = value;
}

}  // namespace

AsvBenchmarks read_asv_benchmarks(const Node& root) {
  AsvBenchmarks all;
  for (const auto& [name, node] : root.members()) {
    if (node.kind() != Node::Kind::object) continue;
    AsvBenchmark& benchmark =
        all[std::string(name)] = {node.label_at("unit"), node.label_at("type")};
    for (const auto& [key, value] : node.members()) {
      if (key == "version") {
        benchmark.version = value.is_null() ? "" : value.as_json();
      } else if (key == "params") {
        benchmark.params = read_asv_params(value);
      } else if (key == "param_names") {
        for (const Node& param : value.items()) benchmark.param_names.push_back(param.label());
      } else if (key != "unit" && key != "type" && key != "name") {
        benchmark.other_members.emplace_back(key, value.as_json());
      }
    }
  }
  return all;
}

bool is_asv_result(const Node& root) { return root.find("commit_hash") && root.find("results"); }

Record read_asv(const Node& root, const ReadHints& hints) {
  if (root.number_at("version") > 2.0)
    root.at("version").reject("this hiwater reads ASV's formats up to 2", "upgrade hiwater");
  const AsvFolder no_folder;
  const AsvFolder& folder = hints.asv ? *hints.asv : no_folder;
  Record record;
  read_machine_and_environment(record, root, folder);
  double date = to_number<double>(root.label_at("date")).value_or(-1);
  // ASV writes milliseconds, but some tools write seconds. The magnitude tells them apart.
  if (date < 1e8 || date > 1e10) date /= 1000;
  record.commit = {root.label_at("commit_hash"),
                   is_possible_date(date) ? std::optional(date) : std::nullopt,
                   root.label_at("branch")};

  const std::vector<Node> columns = as_list(root.find("result_columns"));
  const auto versions = root.find("benchmark_version");
  const bool from_asvdb =
      columns.empty() && record.environment.find("cuda") && !root.find("env_name");
  const AsvBenchmarks& listed = folder.benchmarks;
  for (const auto& [name, node] : root.at("results").members()) {
    AsvRow row =
        columns.empty() || node.is_null() ? format_1_row(node) : format_2_row(node, columns);
    if (versions) row.version = versions->label_at(name);
    const auto listing = listed.find(name);
    add_results(record, name, node, row, listing == listed.end() ? nullptr : &listing->second,
                from_asvdb);
  }
  return record;
}

Format asv_format() {
  return {.title = "ASV",
          .source = "asv",
          .recognises_json = is_asv_result,
          .read_document = read_asv,
          .typical_json_keys = "commit_hash results",
          .may_be_empty = true};
}

}  // namespace hiwater
