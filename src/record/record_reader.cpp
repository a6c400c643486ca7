#include <fmt/core.h>

#include <cmath>

#include "base/dates.hpp"
#include "record/job_json.hpp"
#include "record/record_json.hpp"

namespace hiwater {
namespace {

using json::Node;

std::vector<Node> list_at(const Node& node, std::string_view key) {
  const auto list = node.find(key);
  return list ? list->items() : std::vector<Node>();
}

std::vector<std::string> texts_at(const Node& node, std::string_view key) {
  std::vector<std::string> texts;
  for (const Node& item : list_at(node, key)) texts.push_back(item.label());
  return texts;
}

template <class Integer = int>
Integer integer_at(const Node& node, std::string_view key) {
  const auto number = node.find(key);
  return number ? static_cast<Integer>(number->integer()) : 0;
}

std::optional<double> date_at(const Node& node, std::string_view key) {
  const auto text = node.find(key);
  const auto date = text ? parse_date(text->text()) : std::nullopt;
  if (text && !date) text->reject("expected a date such as 2026-01-31T14:05:09Z");
  return date;
}

Metric read_metric(std::string_view name, const Node& node) {
  const BaseUnit base = to_base_unit(node.at("unit").text());
  const auto figure = [&](const Node& number) {
    const double value = number.number() * base.factor;
    if (!std::isfinite(value) || (value < 0 && base.name == unit::seconds))
      number.reject("expected a time of 0 s or more");
    return value;
  };
  Metric metric{std::string(name),       base.name,
                Unavailable{},           node.label_at("scope"),
                node.label_at("method"), node.label_at("incomplete")};
  if (!node.at("value").is_null()) {
    metric.value = figure(node.at("value"));
  } else if (node.find("unavailable")) {
    metric.value = Unavailable{.detail = node.label_at("unavailable")};
  }
  for (const Node& sample : list_at(node, "samples")) metric.samples.push_back(figure(sample));
  metric.upper_bound = node.label_at("upper_bound");
  metric.higher_is_better = node.label_at("better") == "higher";
  if (const auto statistics = node.find("statistics")) {
    for (const auto& [key, value] : statistics->members())
      metric.statistics[std::string(key)] = value.number();
  }
  return metric;
}

std::vector<Metric> read_metrics(const Node& owner) {
  std::vector<Metric> metrics;
  const auto all = owner.find("metrics");
  if (!all) return metrics;
  for (const auto& [name, node] : all->members()) {
    // Names that differ only in bytes that are not UTF-8 are one name once written.
    std::string own(name);
    while (find_metric(metrics, own)) own += "_again";
    metrics.push_back(read_metric(own, node));
  }
  return metrics;
}

std::vector<TimelinePoint> timeline_at(const Node& node, std::string_view key) {
  std::vector<TimelinePoint> points;
  for (const Node& point : list_at(node, key)) {
    const std::vector<Node> pair = point.items();
    if (pair.size() != 2) point.reject("expected [seconds, bytes]");
    points.push_back({pair[0].number(), pair[1].integer()});
  }
  return points;
}

std::vector<ProcessShare> shares_at(const Node& node, std::string_view key) {
  std::vector<ProcessShare> shares;
  for (const Node& share : list_at(node, key))
    shares.push_back(
        {integer_at(share, "pid"), share.label_at("name"), integer_at<Bytes>(share, "bytes")});
  return shares;
}

CommandDetails read_command(const Node& node) {
  CommandDetails command{texts_at(node, "command"), integer_at(node, "exit_status")};
  if (const auto runs = node.find("runs")) {
    command.runs = {integer_at(*runs, "succeeded"), integer_at(*runs, "failed"),
                    integer_at(*runs, "timed_out")};
  }
  if (const auto processes = node.find("processes")) {
    command.host_processes = shares_at(*processes, "host");
    command.gpu_processes = shares_at(*processes, "gpu");
  }
  if (const auto timeline = node.find("timeline")) {
    command.host_timeline = timeline_at(*timeline, "host");
    command.gpu_timeline = timeline_at(*timeline, "gpu");
    for (const Node& process : list_at(*timeline, "processes"))
      command.process_timelines.push_back(
          {integer_at(process, "pid"), process.label_at("name"), timeline_at(process, "points")});
  }
  return command;
}

std::vector<AllocationGroup> read_groups(const Node& result, std::string_view key) {
  std::vector<AllocationGroup> groups;
  for (const Node& node : list_at(result, key)) {
    AllocationGroup& group = groups.emplace_back(
        AllocationGroup{integer_at<Bytes>(node, "bytes"), integer_at<std::int64_t>(node, "count"),
                        node.label_at("api"), node.label_at("reason")});
    for (const Node& frame : list_at(node, "stack")) {
      group.stack.push_back({frame.label_at("function"), frame.label_at("file"),
                             integer_at(frame, "line"), frame.label_at("module"),
                             integer_at<std::uint64_t>(frame, "address")});
    }
  }
  return groups;
}

Status read_status(const Node& result) {
  const std::string status = result.label_at("status");
  if (status.empty() || status == "ok") return Status::ok;
  if (status != "failed" && status != "skipped")
    result.at("status").reject("expected ok, failed or skipped");
  return status == "failed" ? Status::failed : Status::skipped;
}

Result read_result(const Node& node) {
  Result result{std::string(node.at("name").text()), params_at(node, "params"), read_status(node),
                node.label_at("message"), read_metrics(node)};
  for (const Node& device : list_at(node, "devices")) {
    result.devices.push_back({device.label_at("vendor"), integer_at(device, "index"),
                              device.label_at("uuid"), device.label_at("name"),
                              read_metrics(device), timeline_at(device, "timeline")});
  }
  result.warnings = texts_at(node, "warnings");
  result.version = node.label_at("version");
  if (node.find("command")) result.command = read_command(node);
  if (node.find("ranks") && node.find("nodes")) result.job = read_job(node);
  if (node.find("leaks")) {
    result.allocations = {texts_at(node, "tracers"), read_groups(node, "leaks"),
                          read_groups(node, "retained"), read_groups(node, "live_at_peak")};
  }
  if (const auto how = node.find("sampling")) {
    result.sampling = {how->label_at("stopped"), integer_at<std::int64_t>(*how, "iterations"),
                       integer_at(*how, "throttled"), how->number_at("precision")};
  }
  return result;
}

Machine read_machine(const Node& node) {
  if (node.kind() == Node::Kind::text) return {node.label()};
  Machine machine{node.label_at("name"), node.label_at("os"), node.label_at("kernel"),
                  node.label_at("arch"), node.label_at("cpu")};
  if (node.find("cpu_count")) machine.cpu_count = integer_at(node, "cpu_count");
  if (node.find("memory")) machine.memory = integer_at<Bytes>(node, "memory");
  machine.gpus = texts_at(node, "gpus");
  machine.gpu_driver = node.label_at("gpu_driver");
  return machine;
}

Commit read_commit(const Node& node) {
  if (node.kind() == Node::Kind::text) return {node.label()};
  return {node.label_at("hash"), date_at(node, "time"), node.label_at("branch"),
          node.label_at("remote"), node.label_at("dirty") == "true"};
}

}  // namespace

Params params_at(const Node& node, std::string_view key) {
  Params params;
  if (const auto all = node.find(key)) {
    for (const auto& [name, value] : all->members()) params[name] = value.label();
  }
  return params;
}

void require_storable(const Record& record, const std::string& source) {
  const auto check = [&](const Result& result, const std::vector<Metric>& metrics) {
    for (const Metric& metric : metrics) {
      const double least = metric.unit == unit::seconds ? 0 : -1e300;
      const auto is_sound = [&](double figure) { return figure >= least && figure < 1e300; };
      const bool sound = (!metric.value || is_sound(metric.value.value())) &&
                         std::all_of(metric.samples.begin(), metric.samples.end(), is_sound) &&
                         std::all_of(metric.statistics.begin(), metric.statistics.end(),
                                     [](auto& s) { return std::abs(s.second) < 1e300; });
      if (!sound)
        throw Error(fmt::format("{}: {}: {} is not a possible figure", source, title_of(result),
                                metric.name));
    }
  };
  for (const Result& result : record.results) {
    check(result, result.metrics);
    for (const DeviceResult& device : result.devices) check(result, device.metrics);
  }
}

std::vector<Result> read_results(const Node& list) {
  const std::vector<Node> items = list.items();
  std::vector<Result> results;
  results.reserve(items.size());
  for (const Node& result : items) results.push_back(read_result(result));
  return results;
}

Record read_record(const Node& root) {
  const Node format = root.at("hiwater");
  if (format.integer() < 1 || format.integer() > record_format) {
    format.reject(fmt::format("the record has format {}, but this hiwater reads up to {}",
                              format.integer(), record_format),
                  "upgrade hiwater");
  }
  Record record{date_at(root, "started")};
  if (const auto machine = root.find("machine")) record.machine = read_machine(*machine);
  if (const auto commit = root.find("commit")) record.commit = read_commit(*commit);
  if (record.commit && record.commit->hash.empty()) record.commit.reset();
  record.environment = params_at(root, "environment");
  record.source = root.label_at("source");
  if (const auto rank = root.find("rank")) record.rank = read_rank(*rank);
  record.results = read_results(root.at("results"));
  return record;
}

}  // namespace hiwater
