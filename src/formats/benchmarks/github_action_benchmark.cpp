// github-action-benchmark's data.js: a project's whole history, with an entry for each run.

#include <cmath>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

/// Its units are whatever each tool printed, such as "ns/iter", "B/op" and "iter/sec".
Metric metric_of_bench(const json::Node& bench, const std::string& tool) {
  // For Go, the rest of the line follows after a tab.
  const std::string typed(trim(bench.label_at("unit")));
  const std::string given(trim(typed.substr(0, typed.find('\t'))));
  const std::size_t slash = given.find('/');
  const std::string below = slash == std::string::npos ? "op" : given.substr(slash + 1);
  const BaseUnit base = to_base_unit(given.substr(0, slash));
  const auto value = to_number<double>(bench.at("value").label());
  Metric metric{"value", given, Unavailable{.detail = "the file has no figure"}};
  double factor = 1;
  if ((below == "op" || below == "iter") &&
      (base.name == unit::seconds || base.name == unit::bytes)) {
    metric.name = base.name == unit::seconds ? metric::time : "memory";
    metric.unit = base.name;
    factor = base.factor;
  } else if (given == "iter/sec" || given == "ops/sec") {
    metric = new_metric(metric::items_per_second, metric.figure);
  }
  if (value && std::isfinite(*value)) metric.figure = *value * factor;
  if (tool == "customBiggerIsBetter") metric.better = Direction::higher;
  if (tool == "customSmallerIsBetter" && metric.unit != unit::seconds && metric.unit != unit::bytes)
    metric.better = Direction::lower;
  return metric;
}

class ActionEntries final : public RoundReader {
 public:
  bool add(const json::Node& root) override {
    if (!root.find("entries") || !root.find("lastUpdate")) return false;
    for (const auto& [suite, entries] : root.at("entries").members()) {
      for (const json::Node& entry : entries.items()) {
        // Each suite is a job of its own, often on another system.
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
          .read_rounds = new_round_reader<ActionEntries>,
          .telltale_keys = "benches"};
}

}  // namespace hiwater
