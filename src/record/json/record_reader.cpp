// Parses records from JSON. The functions are declared in record_json.hpp.

#include <fmt/format.h>

#include <cmath>
#include <unordered_set>

#include "base/secrets/redaction.hpp"
#include "base/text/dates.hpp"
#include "record/json/job_json.hpp"
#include "record/json/phases_json.hpp"
#include "record/json/profile_json.hpp"
#include "record/json/record_json.hpp"
#include "record/json/unknown_fields.hpp"
#include "record/metrics/direction.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

using json::Node;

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
  Metric metric{std::string(name), base.name, Unavailable{}, node.label_at("scope"),
                node.label_at("method")};
  if (!node.at("value").is_null()) {
    metric.figure = figure(node.at("value"));
  } else if (node.find("unavailable")) {
    metric.figure = Unavailable{.detail = node.label_at("unavailable")};
  }
  for (const Node& sample : node.items_at("samples")) metric.samples.push_back(figure(sample));
  metric.figure.mark_lower_bound(node.label_at("incomplete"))
      .mark_upper_bound(node.label_at("upper_bound"));
  const std::string better = node.label_at("better");
  if (better == "higher" || better == "lower")
    metric.better = direction_to_store(better == "higher" ? Direction::higher : Direction::lower,
                                       name, metric.unit);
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
  std::unordered_set<std::string> names;
  for (const auto& [name, node] : all->members()) {
    // Names that differ only in invalid UTF-8 bytes become duplicates when written as JSON.
    std::string unique_name(name);
    while (!names.insert(unique_name).second) unique_name += "_again";
    metrics.push_back(read_metric(unique_name, node));
  }
  return metrics;
}

std::vector<TimelinePoint> timeline_at(const Node& node, std::string_view key) {
  std::vector<TimelinePoint> points;
  for (const Node& point : node.items_at(key)) {
    const std::vector<Node> pair = point.items();
    if (pair.size() != 2) point.reject("expected [seconds, bytes]");
    points.push_back({pair[0].number(), pair[1].integer()});
  }
  return points;
}

std::vector<ProcessShare> shares_at(const Node& node, std::string_view key) {
  std::vector<ProcessShare> shares;
  for (const Node& share : node.items_at(key))
    shares.push_back(
        {share.integer_at("pid"), share.label_at("name"), share.integer_at<Bytes>("bytes")});
  return shares;
}

CommandDetails read_command(const Node& node) {
  CommandDetails command{redacted_arguments(texts_at(node, "command")),
                         node.integer_at("exit_status")};
  if (const auto runs = node.find("runs")) {
    command.runs = {runs->integer_at("succeeded"), runs->integer_at("failed"),
                    runs->integer_at("timed_out")};
  }
  command.core_wait_seconds = node.number_at("core_wait").value_or(0);
  return command;
}

/// Returns `read()`, or an empty value if it throws. This is for members that the first release
/// ignored: a user's record may hold anything under those names, and must still load.
template <class Read>
auto empty_if_malformed(Read read) -> decltype(read()) try {
  return read();
} catch (const Error&) {
  return {};
}

std::vector<NamedTimeline> read_timelines(const Node& result) {
  std::vector<NamedTimeline> timelines;
  const auto named = [&](std::string_view name) -> NamedTimeline& {
    for (NamedTimeline& known : timelines) {
      if (known.name == name) return known;
    }
    return timelines.emplace_back(NamedTimeline{std::string(name)});
  };
  if (const auto all = result.find("timeline")) {
    for (const auto& [name, list] : all->members()) {
      if (name != "processes" && list.kind() == Node::Kind::array)
        named(name).points = timeline_at(*all, name);
    }
    for (const Node& process : all->items_at("processes")) {
      named(timeline::host)
          .processes.push_back({process.integer_at("pid"), process.label_at("name"),
                                timeline_at(process, "points")});
    }
  }
  if (const auto all = result.find("processes")) {
    for (const auto& [name, list] : all->members()) {
      if (list.kind() == Node::Kind::array) named(name).at_peak = shares_at(*all, name);
    }
  }
  return timelines;
}

Profile read_groups(const Node& result, const char* key) {
  constexpr std::int64_t max_exact = std::int64_t{1} << 53U;  // In a double.
  Profile profile(key, "bytes", StackTree::Equality::by_address);
  for (const Node& node : result.items_at(key)) {
    const std::string reason = node.label_at("reason");
    const Stack stack = stack_at(node);
    Profile::Row& row = profile.add(reason.empty() ? name_of(RowKind::traced) : reason, stack,
                                    double(node.integer_at<Bytes>("bytes")), node.label_at("api"));
    row.value = std::clamp<double>(row.value, -max_exact, max_exact);
    row.count = std::min(
        row.count + std::clamp<std::int64_t>(node.integer_at<std::int64_t>("count"), 0, max_exact),
        max_exact);
    row.source = node.label_at("source");
    if (const auto site = node.number_at("site"); site >= 0.0 && site < double(stack.size()))
      row.site = std::size_t(*site);
  }
  return profile;
}

Status read_status(const Node& result) {
  const std::string status = result.label_at("status");
  if (status.empty() || status == "ok") return Status::ok;
  if (status != "failed" && status != "skipped")
    result.at("status").reject("expected ok, failed or skipped");
  return status == "failed" ? Status::failed : Status::skipped;
}

BaselineVerdict read_baseline(const Node& node) {
  BaselineVerdict verdict{node.at("axis").label(),    node.at("value").label(),
                          node.at("metric").label(),  node.number_at("ratio"),
                          node.number_at("low"),      node.number_at("high"),
                          node.at("verdict").label(), node.label_at("reason")};
  for (const std::optional<double>& ratio : {verdict.ratio, verdict.low, verdict.high}) {
    if (ratio && !(*ratio > 0 && std::isfinite(*ratio))) node.reject("expected ratios above 0");
  }
  return verdict;
}

Result read_result(const Node& node) {
  Result result = read_bare_result(node);
  const std::vector<Node> devices = node.items_at("devices");
  for (std::size_t at = 0; at < devices.size(); ++at) {
    result.devices[at].metrics = read_metrics(devices[at]);
    result.devices[at].timeline = timeline_at(devices[at], "timeline");
  }
  for (const Node& warning : node.items_at("warnings"))
    result.warnings.emplace_back(warning.label());

  if (node.find("command")) result.command = read_command(node);
  const auto timelines = [&] { return read_timelines(node); };
  result.timelines = result.command ? timelines() : empty_if_malformed(timelines);
  if (const auto why = node.find("why"))
    result.why = empty_if_malformed([&] { return read_why(*why); });
  result.phases = read_phases(node);
  if (const auto spans = node.find("phase_timeline")) {
    result.phase_timeline =
        empty_if_malformed([&] { return std::optional(read_phase_timeline(*spans)); });
  }
  if (node.find("ranks") && node.find("nodes")) result.job = read_job(node);
  if (node.find("leaks")) {
    result.allocations =
        Allocations{texts_at(node, "tracers"), read_groups(node, "leaks"),
                    read_groups(node, "retained"), read_groups(node, "live_at_peak")};
  }
  if (const auto sampling = node.find("sampling")) {
    result.sampling = {
        sampling->label_at("stopped"), sampling->integer_at<std::int64_t>("iterations"),
        sampling->integer_at("throttled"), sampling->number_at("precision"),
        empty_if_malformed([&] { return sampling->label_at("limited_by"); }) == "drift"};
  }
  if (const auto baseline = node.find("baseline"))
    result.baseline = empty_if_malformed([&] { return std::optional(read_baseline(*baseline)); });
  return result;
}

bool has_valid_values(const Metric& metric) {
  const double min_value = metric.unit == unit::seconds ? 0 : -1e300;
  const auto is_in_range = [&](double figure) { return figure >= min_value && figure < 1e300; };
  return (!metric.figure.is_known() || is_in_range(metric.figure.face_value())) &&
         std::all_of(metric.samples.begin(), metric.samples.end(), is_in_range) &&
         std::all_of(metric.statistics.begin(), metric.statistics.end(),
                     [](auto& s) { return std::abs(s.second) < 1e300; });
}

void require_valid_values(const Result& result, const std::string& source) {
  const auto check = [&](const std::vector<Metric>& metrics) {
    for (const Metric& metric : metrics) {
      if (!has_valid_values(metric))
        throw Error(fmt::format("{}: {}: {} is not a possible figure", source, title_of(result),
                                metric.name));
    }
  };
  check(result.metrics);
  for (const DeviceResult& device : result.devices) check(device.metrics);
  for (const Result& phase : result.phases) require_valid_values(phase, source);
}

Machine read_machine(const Node& node) {
  if (node.kind() == Node::Kind::text) return {node.label()};
  Machine machine{node.label_at("name"), node.label_at("os"), node.label_at("kernel"),
                  node.label_at("arch"), node.label_at("cpu")};
  if (node.find("cpu_count")) machine.cpu_count = node.integer_at("cpu_count");
  if (node.find("memory")) machine.memory = node.integer_at<Bytes>("memory");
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

DeviceIdentity read_identity(const Node& node) {
  return {node.label_at("vendor"), node.integer_at("index"), node.label_at("uuid"),
          node.label_at("name")};
}

std::vector<std::string> texts_at(const Node& node, std::string_view key) {
  std::vector<std::string> texts;
  for (const Node& item : node.items_at(key)) texts.push_back(item.label());
  return texts;
}

Params params_at(const Node& node, std::string_view key) {
  Params params;
  const auto all = node.find(key);
  if (!all) return params;
  const auto members = all->members();
  std::unordered_set<std::string_view> names;  // Avoids a quadratic search in large objects.
  for (const auto& [name, value] : members) {
    const bool is_new = members.size() > 16 && names.insert(name).second;
    (is_new ? params.append(name) : params[name]) = redacted_value(name, value.label());
  }
  return params;
}

void require_storable(const Record& record, const std::string& source) {
  for (const Result& result : record.results) require_valid_values(result, source);
}

Result read_bare_result(const Node& node) {
  Result result{redacted_name(std::string(node.at("name").text())), params_at(node, "params"),
                read_status(node), node.label_at("message"), read_metrics(node)};
  for (const Node& device : node.items_at("devices"))
    result.devices.push_back({read_identity(device)});
  result.version = node.label_at("version");
  return result;
}

std::vector<Result> read_phases(const Node& result) {
  return empty_if_malformed([&] {
    std::vector<Result> phases;
    for (const Node& phase : result.items_at("phases")) {
      phases.push_back(read_result(phase));
      phases.back().count = phase.at("count").integer();
    }
    return phases;
  });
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
  record.source = {root.label_at("source")};
  if (const auto rank = root.find("rank")) record.rank = read_rank(*rank);
  record.results = read_results(root.at("results"));
  return record;
}

Record read_whole_record(const Node& root) {
  Record record = read_record(root);
  record.unknown_fields = unknown_fields_of(root, to_json(record));
  return record;
}

}  // namespace hiwater
