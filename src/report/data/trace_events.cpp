#include "report/data/trace_events.hpp"

#include <cmath>
#include <cstring>
#include <map>

#include "base/json/writer.hpp"

namespace hiwater {
namespace {

/// The memory counters cover the whole process tree, so they go under a made-up process. No
/// measured command has pid 1 in hiwater's pid namespace.
constexpr int tree_counter_pid = 1;

struct TraceEvent {
  const char* type;
  std::string name;
  int pid;
  int thread;
  std::int64_t microseconds;
  std::optional<std::int64_t> duration;
  std::optional<std::size_t> id;
  std::optional<Bytes> bytes;
  std::string title;
};

std::int64_t in_microseconds(double seconds) { return std::llround(seconds * 1e6); }

std::string last_name_in(const std::string& path) {
  const std::size_t at = path.rfind(phase_separator);
  return at == std::string::npos ? path : path.substr(at + std::strlen(phase_separator));
}

/// Complete events ("X") on one thread must nest. A span that overlaps another without nesting
/// becomes a pair of async events ("b" and "e").
void add_spans(std::vector<TraceEvent>& events, const PhaseTimeline& timeline) {
  std::map<std::pair<int, int>, std::vector<std::int64_t>> ends_by_thread;
  for (const PhaseSpan& span : timeline.spans) {
    const std::int64_t start = in_microseconds(span.start_seconds);
    const std::int64_t end = in_microseconds(span.end_seconds);
    const std::string name = last_name_in(timeline.paths.at(span.path));
    std::vector<std::int64_t>& ends = ends_by_thread[{span.pid, span.thread}];
    while (!ends.empty() && ends.back() <= start) ends.pop_back();
    if (ends.empty() || end <= ends.back()) {
      ends.push_back(end);
      events.push_back({"X", name, span.pid, span.thread, start, end - start});
      continue;
    }
    const std::size_t id = events.size();
    events.push_back({"b", name, span.pid, span.thread, start, {}, id});
    events.push_back({"e", name, span.pid, span.thread, end, {}, id});
  }
}

void write_event(json::Writer& out, const TraceEvent& event) {
  out.field("ph", event.type);
  out.field("name", event.name);
  out.field("pid", event.pid);
  out.field("tid", event.thread);
  out.field("ts", event.microseconds);
  if (event.duration || event.id) out.field("cat", "phase");
  if (event.duration) out.field("dur", *event.duration);
  if (event.id) out.key("id2").object([&] { out.field("local", std::to_string(*event.id)); });
  if (event.bytes) out.key("args").object([&] { out.field("bytes", *event.bytes); });
  if (!event.title.empty()) out.key("args").object([&] { out.field("name", event.title); });
}

}  // namespace

std::string trace_events_of(const Result& result) {
  std::vector<TraceEvent> events{{.type = "M",
                                  .name = "process_name",
                                  .pid = tree_counter_pid,
                                  .thread = tree_counter_pid,
                                  .title = "memory of " + result.name}};
  const auto add_counter = [&](const std::string& name, const std::vector<TimelinePoint>& points) {
    for (const TimelinePoint& point : points) {
      events.push_back({.type = "C",
                        .name = name,
                        .pid = tree_counter_pid,
                        .thread = tree_counter_pid,
                        .microseconds = in_microseconds(point.seconds),
                        .bytes = point.bytes});
    }
  };
  for (const NamedTimeline& timeline : result.timelines)
    add_counter(timeline.name, timeline.points);
  for (const DeviceResult& device : result.devices)
    add_counter(device.identity.label(), device.timeline);
  for (const ProcessTimeline& process : result.timeline(timeline::host).processes) {
    events.push_back({.type = "M",
                      .name = "process_name",
                      .pid = process.pid,
                      .thread = process.pid,
                      .title = process.name});
  }
  if (result.phase_timeline) add_spans(events, *result.phase_timeline);

  json::Writer out;
  out.object([&] {
    out.field("displayTimeUnit", "ms");
    out.key("traceEvents").objects(events, [&](const TraceEvent& event) {
      write_event(out, event);
    });
  });
  return out.line();
}

}  // namespace hiwater
