// Reads hyperfine's JSON export:
//   schema 1: {"results": [{"command": "ls", "times": [0.25, …], "exit_codes": [0, …], …}]}
//   schema 2: {"results": [{"command": "ls", "measurements": [{"time_wall_clock": …}, …]}]}

#include <algorithm>

#include "base/text/dates.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

using json::Node;

constexpr const char* memory_method = "hyperfine's: the largest single process";

/// Which runs to keep as samples. If all failed, marks `result` as failed and returns an empty
/// mask, which keeps every run.
std::vector<bool> successful_run_mask(Result& result, const std::vector<std::string>& exit_codes) {
  std::vector<bool> mask;
  for (const std::string& code : exit_codes) {
    mask.push_back(code == "0");
    if (code != "0")
      result.message =
          code == "null" || code.empty() ? "killed by a signal" : "exit status " + code;
  }
  if (mask.empty() || std::find(mask.begin(), mask.end(), true) != mask.end()) return mask;
  result.status = Status::failed;
  return {};
}

std::vector<double> apply_run_mask(const std::vector<bool>& mask,
                                   const std::vector<double>& samples) {
  std::vector<double> kept;
  for (std::size_t run = 0; run < samples.size(); ++run) {
    if (run >= mask.size() || mask[run]) kept.push_back(samples[run]);
  }
  return kept;
}

void read_hyperfine_schema_1(const Node& node, Result& result) {
  const std::vector<bool> mask = successful_run_mask(result, texts_at(node, "exit_codes"));
  const auto times = node.find("times");
  Metric time =
      sampled_metric(metric::time, unit::seconds,
                     times ? apply_run_mask(mask, all_seconds_in(*times)) : std::vector<double>());
  if (time.samples.empty()) {
    time.figure = seconds_in(node.at(node.find("median") ? "median" : "mean"));
    copy_statistics(time, node, {"mean", "stddev", "min", "max"});
  }
  result.metrics.push_back(std::move(time));
  if (node.find("user") && node.find("system")) {
    result.metrics.push_back(new_metric(metric::cpu_time,
                                        seconds_in(node.at("user")) + seconds_in(node.at("system")),
                                        "", "the mean"));
  }
  if (const auto sizes = node.find("memory_usage_byte")) {
    std::vector<double> bytes;
    for (const Node& size : sizes->items()) bytes.push_back(size.number());
    result.metrics
        .emplace_back(sampled_metric(metric::host_peak, unit::bytes, apply_run_mask(mask, bytes)))
        .method = memory_method;
  }
}

void read_hyperfine_schema_2(const Node& node, Result& result) {
  const std::vector<Node> runs = node.at("measurements").items();
  if (runs.empty()) node.at("measurements").reject("expected at least one run");
  std::vector<std::string> codes;
  codes.reserve(runs.size());
  for (const Node& run : runs) codes.push_back(run.label_at("exit_code"));
  const std::vector<bool> mask = successful_run_mask(result, codes);
  for (const auto& [key, first] : runs.front().members()) {
    if (!first.find("value")) continue;
    const BaseUnit base = to_base_unit(first.label_at("unit"));
    std::vector<double> samples;
    for (const Node& run : runs) {
      const Node value = run.at(key).at("value");
      samples.push_back((base.name == unit::seconds ? seconds_in(value) : value.number()) *
                        base.factor);
    }
    const std::string_view name = key == "time_wall_clock"        ? metric::time
                                  : key == "time_cpu"             ? metric::cpu_time
                                  : key == "memory_peak_resident" ? metric::host_peak
                                                                  : key;
    result.metrics.push_back(
        sampled_metric(std::string(name), base.name, apply_run_mask(mask, samples)));
    if (name == metric::host_peak) result.metrics.back().method = memory_method;
  }
}

bool is_hyperfine(const Node& root) {
  const auto first = root.first_item_at("results");
  return first && first->find("command");
}

Record read_hyperfine(const Node& root, const ReadHints& /*hints*/) {
  if (const auto version = root.number_at("schema_version"); version > 2.0) {
    root.at("schema_version")
        .reject("this hiwater reads hyperfine's layouts up to 2", "upgrade hiwater");
  }
  Record record;
  if (const auto metadata = root.find("metadata"))
    record.started_unix_time = parse_date(metadata->label_at("start_time"));
  for (const Node& node : root.items_at("results")) {
    Result& result = add_result(
        record.results,
        {node.find("name").value_or(node.at("command")).label(), params_at(node, "parameters")});
    if (const auto parameters = node.find("parameters")) {
      for (const auto& [name, value] : parameters->members()) {
        if (value.find("value")) result.params[name] = value.label_at("value");
      }
    }
    node.find("measurements") ? read_hyperfine_schema_2(node, result)
                              : read_hyperfine_schema_1(node, result);
  }
  return record;
}

}  // namespace

Format hyperfine_format() {
  return {.title = "hyperfine",
          .source = "hyperfine",
          .recognises_json = is_hyperfine,
          .read_document = read_hyperfine,
          .typical_json_keys = "results"};
}

}  // namespace hiwater
