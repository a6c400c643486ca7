// Reads pyperf's JSON. Each run is a worker process, and every value of every run is a sample:
//   {"version": "1.0", "benchmarks": [{"metadata": {"name": "load"}, "runs": [{"values": […]}]}]}

#include "base/text/text.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"

namespace hiwater {
namespace {

/// Looks `key` up in each owner in turn. pyperf hoists metadata that all runs share to the
/// benchmark, and from there to the file.
std::optional<json::Node> metadata_in(std::initializer_list<json::Node> owners,
                                      std::string_view key) {
  for (const json::Node& owner : owners) {
    const auto metadata =
        owner.find("metadata").value_or(owner.find("common_metadata").value_or(owner));
    if (const auto found = metadata.find(key)) return found;
  }
  return std::nullopt;
}

std::string metadata_text_in(std::initializer_list<json::Node> owners, std::string_view key) {
  const auto found = metadata_in(owners, key);
  return found ? found->label() : "";
}

Result read_pyperf_benchmark(const json::Node& benchmark, const json::Node& root) {
  const std::vector<json::Node> runs = benchmark.at("runs").items();
  if (runs.empty()) benchmark.at("runs").reject("expected at least one run");
  Result result{metadata_text_in({runs.front(), benchmark, root}, "name")};
  if (result.name.empty()) benchmark.reject("its metadata has no name");
  const std::string kind = metadata_text_in({runs.front(), benchmark, root}, "unit");
  const bool is_time = kind.empty() || kind == "second";
  std::vector<double> values;
  std::vector<double> max_rss_bytes;
  for (const json::Node& run : runs) {
    // A calibration run has no values. Before pyperf 1.0 the key was "samples".
    const std::vector<json::Node> run_values =
        run.items_at(run.find("samples") ? "samples" : "values");
    for (const json::Node& value : run_values)
      values.push_back(is_time ? seconds_in(value) : value.number());
    const auto max_rss = metadata_in({run, benchmark, root}, "mem_max_rss");
    if (max_rss && !run_values.empty()) max_rss_bytes.push_back(max_rss->number());
  }
  result.metrics.push_back(is_time          ? sampled_metric(metric::time, unit::seconds, values)
                           : kind == "byte" ? sampled_metric(metric::host_peak, unit::bytes, values)
                                            : sampled_metric("value", "", values));
  if (is_time && !max_rss_bytes.empty())
    result.metrics.emplace_back(sampled_metric(metric::host_peak, unit::bytes, max_rss_bytes))
        .method = "pyperf's: the worker's ru_maxrss";
  return result;
}

bool is_pyperf(const json::Node& root) {
  const auto first = root.first_item_at("benchmarks");
  return first && first->find("runs") && root.find("version");
}

Record read_pyperf(const json::Node& root, const ReadHints& /*hints*/) {
  const std::vector<json::Node> benchmarks = root.items_at("benchmarks");
  Record record;
  for (const json::Node& benchmark : benchmarks)
    add_result(record.results, read_pyperf_benchmark(benchmark, root));
  const json::Node first_run = benchmarks.front().at("runs").items().front();
  const auto fact = [&](std::string_view key) {
    return metadata_text_in({first_run, benchmarks.front(), root}, key);
  };
  record.machine = {.name = fact("hostname"),
                    .cpu = fact("cpu_model_name"),
                    .cpu_count = to_number<int>(fact("cpu_count"))};
  set_python(record, fact("python_version"), fact("python_implementation"));
  set_start_date(record, fact("date"));
  return record;
}

}  // namespace

Format pyperf_format() {
  return {.title = "pyperf",
          .source = "pyperf",
          .recognises_json = is_pyperf,
          .read_document = read_pyperf,
          .typical_json_keys = "perf_version warmups"};
}

}  // namespace hiwater
