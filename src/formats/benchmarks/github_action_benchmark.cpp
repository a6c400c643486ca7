// Reads github-action-benchmark's data.js, a project's whole history. Each entry becomes a record:
//   window.BENCHMARK_DATA = {"lastUpdate": …, "entries": {"suite": [{"commit": …, "benches": …}]}}

#include <cmath>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

/// The unit is whatever the benchmark tool printed, such as "ns/iter", "B/op" or "iter/sec".
Metric metric_of_bench(const json::Node& bench, const std::string& tool) {
  // For Go benchmarks, "unit" continues after a tab with the rest of the output line.
  const std::string raw_unit(trim(bench.label_at("unit")));
  const std::string unit_text(trim(raw_unit.substr(0, raw_unit.find('\t'))));
  const std::size_t slash = unit_text.find('/');
  const std::string denominator = slash == std::string::npos ? "op" : unit_text.substr(slash + 1);
  const BaseUnit base = to_base_unit(unit_text.substr(0, slash));
  const auto value = to_number<double>(bench.at("value").label());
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

class ActionEntries final : public JsonLogReader {
 public:
  bool add(const json::Node& root) override {
    if (!root.find("entries") || !root.find("lastUpdate")) return false;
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
          record.results.push_back({.name = bench.at("name").label(),
                                    .metrics = {metric_of_bench(bench, entry.label_at("tool"))}});
        records_.push_back(std::move(record));
      }
    }
    return true;
  }

  std::vector<Record> finish() override { return std::move(records_); }

 private:
  std::vector<Record> records_;
};

}  // namespace

Format github_action_benchmark_format() {
  return {.title = "github-action-benchmark",
          .source = "github-action-benchmark",
          .make_log_reader = make_json_log_reader<ActionEntries>,
          .signature_keys = "benches"};
}

}  // namespace hiwater
