// Reads pytest-benchmark's JSON, including the GPU fields of rapids-pytest-benchmark:
//   {"machine_info": {…}, "benchmarks": [{"fullname": "t.py::test_a", "stats": {"median": …}}]}

#include "base/text/dates.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

using json::Node;

Result read_test(const Node& node) {
  Result result{node.at(node.find("fullname") ? "fullname" : "name").label()};
  for (const auto& [name, value] : params_at(node, "params")) {
    // An unserializable value contains a memory address, which would give each run its own series.
    if (value.find("UNSERIALIZABLE[") == std::string::npos) result.params[name] = value;
  }
  const Node stats = node.at("stats");
  const auto data = stats.find("data");
  Metric time = sampled_metric(metric::time, unit::seconds,
                               data ? all_seconds_in(*data) : std::vector<double>());
  if (time.samples.empty()) {
    time.figure = seconds_in(stats.at("median"));
    copy_statistics(time, stats, {"mean", "stddev", "min", "max", "q1", "q3"});
    if (const auto rounds = stats.number_at("rounds")) time.statistics["count"] = *rounds;
  }
  result.metrics.push_back(std::move(time));
  // Fields added by rapids-pytest-benchmark, in which -1 means "not measured".
  if (const auto bytes = stats.number_at("gpu_mem"); bytes >= 0.0)
    result.metrics.push_back(new_metric(metric::gpu_allocated, *bytes));
  if (const auto bytes = stats.number_at("gpu_leaked_mem"); bytes && bytes != -1.0)
    result.metrics.push_back(new_metric(metric::gpu_leaked, *bytes));
  if (const auto percent = stats.number_at("gpu_util"); percent >= 0.0)
    result.metrics.push_back(new_metric(metric::gpu_util, *percent));

  const auto extras = node.find("extra_info");
  if (!extras) return result;
  for (const auto& [name, value] : extras->members()) {
    if (value.kind() != Node::Kind::number || result.params.find(name)) continue;
    Metric counter = counter_metric(std::string(name));
    counter.figure = value.number();
    result.metrics.push_back(std::move(counter));
  }
  return result;
}

bool is_pytest_benchmark(const Node& root) {
  return root.find("machine_info") && root.find("benchmarks");
}

Record read_pytest_benchmark(const Node& root, const ReadHints& /*hints*/) {
  const Node machine = root.at("machine_info");
  Record record{.machine = {machine.label_at("node"), machine.label_at("system"),
                            machine.label_at("release"), machine.label_at("machine")}};
  if (const auto cpu = machine.find("cpu"))
    record.machine.cpu = cpu->label_at(cpu->find("brand") ? "brand" : "brand_raw");
  set_python(record, machine.label_at("python_version"), machine.label_at("python_implementation"));
  const auto commit = root.find("commit_info");
  if (const std::string hash = commit ? commit->label_at("id") : "";
      !hash.empty() && hash != "unversioned" && hash != "unknown") {
    const std::string branch = commit->label_at("branch");
    record.commit = {hash, parse_date(commit->label_at("time")),
                     branch.starts_with('(') ? "" : branch, "",
                     commit->label_at("dirty") == "true"};
  }
  for (const Node& test : root.at("benchmarks").items())
    add_result(record.results, read_test(test));
  set_start_date(record, root.label_at("datetime"));
  return record;
}

}  // namespace

Format pytest_benchmark_format() {
  return {.title = "pytest-benchmark",
          .source = "pytest-benchmark",
          .recognises_json = is_pytest_benchmark,
          .read_document = read_pytest_benchmark,
          .typical_json_keys = "benchmarks machine_info"};
}

}  // namespace hiwater
