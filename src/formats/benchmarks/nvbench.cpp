// Reads nvbench's JSON. Each state (one device and one combination of axis values) becomes a
// result:
//   {"devices": […], "benchmarks": [{"name": "copy", "states": [{"summaries": […], …}]}]}
// nvbench has had three layouts. They differ mainly in whether a collection is a list of named
// objects or an object keyed by name, and in whether numbers are strings.

#include <array>
#include <cmath>

#include "base/text/text.hpp"
#include "formats/format.hpp"

namespace hiwater {
namespace {

using json::Node;
using NamedEntries = std::vector<std::pair<std::string, Node>>;

/// The collection `owner[key]` in any layout. An empty key means `owner` itself.
NamedEntries entries_at(const Node& owner, std::string_view key) {
  NamedEntries entries;
  const auto collection = key.empty() ? owner : owner.find(key);
  if (!collection) return entries;
  if (collection->kind() == Node::Kind::object) {
    for (const auto& [name, entry] : collection->members()) entries.emplace_back(name, entry);
  } else {
    for (const Node& entry : collection->items())
      entries.emplace_back(entry.label_at(entry.find("tag") ? "tag" : "name"), entry);
  }
  return entries;
}

struct Summary {
  std::optional<double> value;
  std::string hint;  // nvbench's kind of value: "duration", "bytes", "percentage" and so on.
};

Summary read_summary(const Node& node) {
  Summary summary{std::nullopt, node.find("tag") ? node.label_at("hint") : ""};
  for (const auto& [name, field] : entries_at(node, node.find("data")     ? "data"
                                                    : node.find("values") ? "values"
                                                                          : "")) {
    if (name == "hint") summary.hint = field.label_at("value");
    if (name == "value") summary.value = to_number<double>(field.label_at("value"));
  }
  if (summary.value && !std::isfinite(*summary.value)) summary.value.reset();
  return summary;
}

struct KnownSummary {
  std::string_view tag;
  std::string_view older_name;
  const char* metric;
  const char* statistic;  // Null for the metric's value.
};

constexpr std::array known_summaries{
    KnownSummary{"nv/cold/time/cpu/mean", "Average CPU Time (Cold)", metric::time, nullptr},
    KnownSummary{"nv/cold/time/gpu/mean", "Average GPU Time (Cold)", metric::gpu_time, nullptr},
    KnownSummary{"nv/batch/time/gpu/mean", "Average GPU Time (Batch)", "gpu_time_batch", nullptr},
    KnownSummary{"nv/cpu_only/time/cpu/mean", "", metric::time, nullptr},
    KnownSummary{"nv/cold/bw/item_rate", "Element Throughput", metric::items_per_second, nullptr},
    KnownSummary{"nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput",
                 metric::bytes_per_second, nullptr},
    KnownSummary{"nv/cpu_only/bw/item_rate", "", metric::items_per_second, nullptr},
    KnownSummary{"nv/cpu_only/bw/global/bytes_per_second", "", metric::bytes_per_second, nullptr},
    KnownSummary{"nv/cold/sm_clock_rate/mean", "", metric::gpu_clock, nullptr},
    KnownSummary{"nv/cold/sample_size", "Number of Samples (Cold)", metric::gpu_time, "count"},
    KnownSummary{"nv/cold/time/gpu/stdev/relative", "GPU Relative Standard Deviation (Cold)",
                 metric::gpu_time, "cv"},
    KnownSummary{"nv/cold/time/gpu/min", "", metric::gpu_time, "min"},
    KnownSummary{"nv/cold/time/gpu/max", "", metric::gpu_time, "max"},
    KnownSummary{"nv/cold/time/gpu/median", "", metric::gpu_time, "median"}};

void add_summary(Result& result, const std::string& name, const Node& node,
                 std::map<std::string, double>& gpu_statistics) {
  const Summary summary = read_summary(node);
  if (!summary.value) return;
  const auto known = std::find_if(known_summaries.begin(), known_summaries.end(), [&](auto& k) {
    return !name.empty() && (k.tag == name || k.older_name == name);
  });
  const bool is_known = known != known_summaries.end();
  if (is_known && known->statistic) {
    // The earliest layout has percentages where the others have fractions.
    gpu_statistics[known->statistic] =
        *summary.value / (summary.hint == "percentage" && node.find("values") ? 100 : 1);
    return;
  }
  const bool is_nvbench_bookkeeping =
      summary.hint == "sample_size" || summary.hint == "percentage" ||
      name.starts_with("nv/cold/") || name.starts_with("nv/batch/") ||
      name.starts_with("nv/cpu_only/");
  if (!is_known && is_nvbench_bookkeeping) return;
  Metric metric{is_known ? known->metric : name,
                summary.hint == "duration"    ? unit::seconds
                : summary.hint == "bytes"     ? unit::bytes
                : summary.hint == "item_rate" ? unit::per_second
                : summary.hint == "byte_rate" ? unit::bytes_per_second
                                              : "",
                *summary.value};
  if (is_known)
    metric.unit = find_traits(metric.name) ? find_traits(metric.name)->unit : unit::seconds;
  if (metric.unit == unit::seconds && *summary.value < 0)
    node.reject("expected a time of 0 s or more");
  if (metric.unit == unit::seconds && is_known)
    metric.method =
        metric.name == "gpu_time_batch" ? "the mean of hot batches" : "the mean of cold calls";
  if (metric.unit.ends_with("/second") || summary.hint.ends_with("_rate"))
    metric.better = Direction::higher;
  result.metrics.push_back(std::move(metric));
}

Result read_state(const std::string& benchmark, const Node& state,
                  const std::vector<Node>& devices) {
  Result result{benchmark};
  if (state.find("device")) result.params["device"] = state.label_at("device");
  for (const Node& device : devices) {
    if (device.label_at("id") != state.label_at("device")) continue;
    result.devices.push_back({{"nvidia", to_number<int>(device.label_at("id")).value_or(0), "",
                               device.label_at("name")}});
  }
  for (const auto& [name, axis] : entries_at(state, "axis_values")) {
    result.params[result.params.find(name) ? name + "_axis" : name] = axis.label_at("value");
  }
  if (state.label_at("is_skipped") == "true") {
    result.message = state.label_at("skip_reason");
    result.status =
        result.message.starts_with("Unexpected error") ? Status::failed : Status::skipped;
    return result;
  }
  std::map<std::string, double> gpu_statistics;
  for (const auto& [name, summary] : entries_at(state, "summaries"))
    add_summary(result, name, summary, gpu_statistics);
  for (Metric& metric : result.metrics) {
    if (metric.name == metric::gpu_time) metric.statistics = gpu_statistics;
  }
  return result;
}

bool is_nvbench(const Node& root) { return root.find("devices") && root.find("benchmarks"); }

Record read_nvbench(const Node& root, const ReadHints& /*hints*/) {
  const std::vector<Node> devices = root.at("devices").items();
  Record record;
  for (const Node& device : devices) record.machine.gpus.push_back(device.label_at("name"));
  for (const Node& benchmark : root.at("benchmarks").items()) {
    const std::string name = benchmark.at("name").label();
    for (const auto& [title, state] : entries_at(benchmark, "states"))
      add_result(record.results, read_state(name, state, devices));
  }
  return record;
}

}  // namespace

Format nvbench_format() {
  return {.title = "nvbench",
          .source = "nvbench",
          .recognises_json = is_nvbench,
          .read_document = read_nvbench,
          .typical_json_keys = "benchmarks sm_version"};
}

}  // namespace hiwater
