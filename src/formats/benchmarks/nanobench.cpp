// Reads the output of nanobench's templates::json():
//   {"results": [{"name": "sort", "batch": 100, "median(elapsed)": 2e-06, "measurements": […]}]}

#include <algorithm>

#include "formats/figures.hpp"
#include "formats/format.hpp"

namespace hiwater {
namespace {

Result read_nanobench_result(const json::Node& node) {
  Result result{node.at("name").label()};
  if (const std::string title = node.label_at("title"); !title.empty() && title != "benchmark")
    result.params["title"] = title;
  if (node.number_at("complexityN") >= 0.0) result.params["n"] = node.label_at("complexityN");
  // The file's values are per iteration. Divide by the batch size to match nanobench's own table.
  const double batch = node.number_at("batch").value_or(1);
  if (batch <= 0) node.at("batch").reject("expected more than 0");
  for (const std::string name : {"elapsed", "instructions", "cpucycles"}) {
    const bool is_time = name == "elapsed";
    std::vector<double> samples;
    for (const json::Node& epoch : node.items_at("measurements")) {
      if (is_time || epoch.number_at(name))
        samples.push_back((is_time ? seconds_in(epoch.at(name)) : epoch.at(name).number()) / batch);
    }
    // Hardware performance counters read 0 when they are unavailable.
    if (!is_time && std::ranges::none_of(samples, [](double count) { return count > 0; })) continue;
    result.metrics.push_back(
        sampled_metric(is_time ? metric::time : name, is_time ? unit::seconds : "", samples));
    if (samples.empty())
      result.metrics.back().figure = seconds_in(node.at("median(elapsed)")) / batch;
  }
  return result;
}

bool is_nanobench(const json::Node& root) {
  const auto first = root.first_item_at("results");
  return first && first->find("median(elapsed)");
}

Record read_nanobench(const json::Node& root, const ReadHints& /*hints*/) {
  Record record;
  for (const json::Node& node : root.items_at("results"))
    add_result(record.results, read_nanobench_result(node));
  return record;
}

}  // namespace

Format nanobench_format() {
  return {.title = "nanobench",
          .source = "nanobench",
          .recognises_json = is_nanobench,
          .read_document = read_nanobench,
          .typical_json_keys = "median(elapsed)"};
}

}  // namespace hiwater
