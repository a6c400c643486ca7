// Reads github-action-benchmark's data.js, a project's whole history. Each entry becomes a record:
//   window.BENCHMARK_DATA = {"lastUpdate": …, "entries": {"suite": [{"commit": …, "benches": …}]}}

#include <cmath>
#include <span>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/format.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

/// The unit is whatever the benchmark tool printed, such as "ns/iter", "B/op" or "iter/sec".
Metric metric_with_unit(std::string_view number, const std::string& unit_text,
                        const std::string& tool) {
  const std::size_t slash = unit_text.find('/');
  const std::string denominator = slash == std::string::npos ? "op" : unit_text.substr(slash + 1);
  const BaseUnit base = to_base_unit(unit_text.substr(0, slash));
  const auto value = to_number<double>(number);
  Metric metric{"value", unit_text, Unavailable{.detail = "the file has no figure"}};
  double factor = 1;
  if ((denominator == "op" || denominator == "iter") &&
      (base.name == unit::seconds || base.name == unit::bytes)) {
    metric.name = base.name == unit::seconds ? metric::time : "memory";
    metric.unit = base.name;
    factor = base.factor;
  } else if (unit_text == "iter/sec" || unit_text == "ops/sec") {
    metric = new_metric(metric::items_per_second, metric.figure);
  }
  if (value && std::isfinite(*value)) metric.figure = *value * factor;
  if (tool == "customBiggerIsBetter") metric.better = Direction::higher;
  if (tool == "customSmallerIsBetter" && metric.unit != unit::seconds && metric.unit != unit::bytes)
    metric.better = Direction::lower;
  return metric;
}

/// For Go, "unit" goes on with the rest of the output line: "ns/op\t 634 B/op\t 24 allocs/op".
std::vector<Metric> metrics_of_bench(const json::Node& bench, const std::string& tool) {
  const std::string units(trim(bench.label_at("unit")));
  const std::vector<std::string_view> parts = split(units, '\t');
  std::vector<Metric> metrics{
      metric_with_unit(bench.at("value").label(), std::string(trim(parts.front())), tool)};
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const auto figure = words(part);
    if (figure.size() != 2) continue;
    Metric& metric =
        metrics.emplace_back(metric_with_unit(figure[0], std::string(figure[1]), tool));
    if (metric.name == "value") metric.name = figure[1];
  }
  return metrics;
}

bool is_action_data(const json::Node& root) {
  return root.find("entries") && root.find("lastUpdate");
}

class ActionEntries final : public JsonLogReader {
 public:
  void add(const json::Node& root) override {
    for (const auto& [suite, entries] : root.at("entries").members()) {
      for (const json::Node& entry : entries.items()) {
        // Each suite is a separate CI job, often on another system, so it is a separate set-up.
        Record record{.environment = {{"suite", std::string(suite)}}};
        const json::Node commit = entry.at("commit");
        record.commit = {commit.at("id").label(), parse_date(commit.label_at("timestamp")), "",
                         without_credentials(root.label_at("repoUrl"))};
        if (const double date = entry.number_at("date").value_or(-1) / 1000; is_possible_date(date))
          record.started_unix_time = date;
        for (const json::Node& bench : entry.at("benches").items())
          add_result(record.results, {.name = bench.at("name").label(),
                                      .metrics = metrics_of_bench(bench, entry.label_at("tool"))});
        records_.push_back(std::move(record));
      }
    }
  }

  std::vector<Record> finish() override { return std::move(records_); }

 private:
  std::vector<Record> records_;
};

}  // namespace

Format github_action_benchmark_format() {
  return {.title = "github-action-benchmark",
          .source = "github-action-benchmark",
          .recognises_json = is_action_data,
          .make_log_reader = make_json_log_reader<ActionEntries>,
          .typical_json_keys = "benches"};
}

}  // namespace hiwater
