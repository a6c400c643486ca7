#include "record/json/record_json.hpp"

#include <array>
#include <cmath>

#include "base/json/writer.hpp"
#include "base/secrets/redaction.hpp"
#include "base/system/clock.hpp"
#include "record/json/job_json.hpp"
#include "record/json/phases_json.hpp"
#include "record/json/profile_json.hpp"
#include "record/json/unknown_fields.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

void write_shares(json::Writer& out, const std::vector<ProcessShare>& shares) {
  out.objects(shares, [&](const ProcessShare& share) {
    out.field("pid", share.pid);
    out.field("name", share.name);
    out.field("bytes", share.bytes);
  });
}

void write_timeline(json::Writer& out, const std::vector<TimelinePoint>& points) {
  out.array(points, [&](const TimelinePoint& point) {
    out.array(std::array{std::round(point.seconds * 1e4) / 1e4, static_cast<double>(point.bytes)});
  });
}

void write_command(json::Writer& out, const CommandDetails& command) {
  out.key("command").array(command.arguments);
  out.field("exit_status", command.exit_status);
  out.key("runs").object([&] {
    out.field("succeeded", command.runs.succeeded);
    out.field("failed", command.runs.failed);
    out.field("timed_out", command.runs.timed_out);
  });
  if (command.core_wait_seconds > 0) out.field("core_wait", command.core_wait_seconds);
}

/// The host and GPU entries are written even if empty, because consumers rely on them.
void write_timelines(json::Writer& out, const Result& result) {
  std::vector<std::string_view> names{timeline::host, timeline::gpu};
  for (const NamedTimeline& named : result.timelines) {
    if (named.name != timeline::host && named.name != timeline::gpu) names.push_back(named.name);
  }
  out.key("processes").object([&] {
    for (const std::string_view name : names)
      write_shares(out.key(name), result.timeline(name).at_peak);
  });
  out.key("timeline").object([&] {
    for (const std::string_view name : names)
      write_timeline(out.key(name), result.timeline(name).points);
    const std::vector<ProcessTimeline>& largest = result.timeline(timeline::host).processes;
    if (largest.empty()) return;
    out.key("processes").objects(largest, [&](const ProcessTimeline& process) {
      out.field("pid", process.pid);
      out.field("name", process.name);
      write_timeline(out.key("points"), process.points);
    });
  });
}

void write_allocations(json::Writer& out, const Allocations& allocations) {
  out.key("tracers").array(allocations.tracers);
  for (const Profile* profile : {&allocations.leaks, &allocations.retained, &allocations.at_peak}) {
    out.key(profile->name()).objects(profile->rows(), [&](const Profile::Row& row) {
      out.field("bytes", row.value);
      out.field("count", row.count);
      out.field("api", row.label);
      if (!is_kind(row.kind, RowKind::traced)) out.field("reason", row.kind);
      if (row.site) out.field("site", *row.site);
      out.field_unless_empty("source", row.source);
      write_stack(out.key("stack"), profile->stacks().stack_at(row.stack));
    });
  }
}

void write_baseline(json::Writer& out, const BaselineVerdict& verdict) {
  out.field("axis", verdict.axis);
  out.field("value", verdict.value);
  out.field("metric", verdict.metric);
  out.field("ratio", verdict.ratio);
  out.field("low", verdict.low);
  out.field("high", verdict.high);
  out.field("verdict", verdict.outcome);
  out.field_unless_empty("reason", verdict.reason);
}

void write_result(json::Writer& out, const Result& result) {
  out.field("name", result.name);
  write_params(out.key("params"), result.params);
  out.field("status", name_of(result.status));
  out.field_unless_empty("version", result.version);
  out.field_unless_empty("message", result.message);
  write_metrics(out, result.metrics);
  if (!result.devices.empty()) {
    out.key("devices").objects(result.devices, [&](const DeviceResult& device) {
      write_identity(out, device.identity);
      write_metrics(out, device.metrics);
      if (!device.timeline.empty()) write_timeline(out.key("timeline"), device.timeline);
    });
  }
  if (!result.warnings.empty())
    out.key("warnings").array(result.warnings, [&](const Warning& warning) {
      out.value(warning.text);
    });
  if (result.command) write_command(out, *result.command);
  if (result.command || !result.timelines.empty()) write_timelines(out, result);
  if (result.allocations) write_allocations(out, *result.allocations);
  if (result.job) write_job(out, *result.job);
  if (!result.why.profiles.empty() || result.why.out_of_memory)
    write_why(out.key("why"), result.why);
  if (!result.phases.empty()) {
    out.key("phases").objects(result.phases, [&](const Result& phase) {
      write_result(out, phase);
      out.field("count", phase.count);
    });
  }
  if (result.phase_timeline) {
    const Figure& time = result.figure(metric::time);
    write_phase_timeline(out.key("phase_timeline"), *result.phase_timeline,
                         time.is_known() ? time.face_value() : 0);
  }
  if (result.baseline) out.key("baseline").object([&] { write_baseline(out, *result.baseline); });
  if (!result.sampling) return;
  out.key("sampling").object([&] {
    out.field("stopped", result.sampling->stopped);
    out.field("iterations", result.sampling->iterations);
    out.field("throttled", result.sampling->throttled);
    out.field("precision", result.sampling->precision);
    if (result.sampling->is_limited_by_drift) out.field("limited_by", "drift");
  });
}

void write_machine(json::Writer& out, const Machine& machine) {
  out.field_unless_empty("name", machine.name);
  out.field_unless_empty("os", machine.os);
  out.field_unless_empty("kernel", machine.kernel);
  out.field_unless_empty("arch", machine.arch);
  out.field_unless_empty("cpu", machine.cpu);
  if (machine.cpu_count) out.field("cpu_count", *machine.cpu_count);
  if (machine.memory) out.field("memory", *machine.memory);
  if (!machine.gpus.empty()) out.key("gpus").array(machine.gpus);
  out.field_unless_empty("gpu_driver", machine.gpu_driver);
}

void write_commit(json::Writer& out, const Commit& commit) {
  out.field("hash", commit.hash);
  if (commit.unix_time) out.field("time", format_utc(*commit.unix_time));
  out.field_unless_empty("branch", commit.branch);
  out.field_unless_empty("remote", commit.remote);
  out.field("dirty", commit.dirty);
}

void write_results(json::Writer& out, const std::vector<Result>& results) {
  out.objects(results, [&](const Result& result) { write_result(out, result); });
}

std::string record_line(const Record& record, const std::vector<Result>& results) {
  json::Writer out;
  out.object([&] {
    out.field("hiwater", record_format);
    if (record.started_unix_time) out.field("started", format_utc(*record.started_unix_time));
    out.key("machine").object([&] { write_machine(out, record.machine); });
    out.key("commit");
    record.commit ? out.object([&] { write_commit(out, *record.commit); }) : out.null();
    if (!record.environment.empty()) write_params(out.key("environment"), record.environment);
    out.field_unless_empty("source", record.source.name);
    if (record.rank) write_rank(out.key("rank"), *record.rank);
    write_results(out.key("results"), results);
  });
  return out.line();
}

}  // namespace

void write_metrics(json::Writer& out, const std::vector<Metric>& metrics) {
  out.key("metrics").object([&] {
    for (const Metric& metric : metrics) {
      out.key(metric.name).object([&] {
        out.field("unit", metric.unit);
        const Figure& figure = metric.figure;
        if (figure.is_known()) {
          out.field("value", figure.face_value());
        } else {
          out.key("value").null();
          out.field("unavailable", figure.why_unknown().detail);
        }
        if (!metric.samples.empty()) out.key("samples").array(metric.samples);
        out.field_unless_empty("scope", metric.scope);
        out.field_unless_empty("method", metric.method);
        out.field_unless_empty("incomplete", figure.why_lower_bound());
        out.field_unless_empty("upper_bound", figure.why_upper_bound());
        if (metric.better)
          out.field("better", metric.better == Direction::higher ? "higher" : "lower");
        if (metric.statistics.empty()) return;
        out.key("statistics").object([&] {
          for (const auto& [name, value] : metric.statistics) out.field(name, value);
        });
      });
    }
  });
}

void write_identity(json::Writer& out, const DeviceIdentity& device) {
  out.field("vendor", device.vendor);
  out.field("index", device.index);
  out.field("uuid", device.uuid);
  out.field("name", device.name);
}

void write_params(json::Writer& out, const Params& params) {
  out.object([&] {
    for (const auto& [name, value] : params) out.field(name, redacted_value(name, value));
  });
}

std::string results_json(const Record& record) {
  json::Writer out;
  out.reserve(kib * record.results.size());  // Pages that stay unused cost nothing.
  write_results(out, record.results);
  return out.take();
}

std::string heading_json(const Record& record) { return record_line(record, {}); }

std::string to_json(const Record& record) {
  std::string line = record_line(record, record.results);
  if (record.unknown_fields.empty()) return line;
  return with_unknown_fields(line, json::Document(record.unknown_fields, "record").root()) + '\n';
}

}  // namespace hiwater
