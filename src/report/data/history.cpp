#include "report/data/history.hpp"

#include "base/system/clock.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {

void write_subject(json::Writer& out, const Subject& subject) {
  out.field("name", subject.name);
  write_params(out.key("params"), subject.params);
  out.field("metric", subject.metric);
  out.field("unit", subject.unit);
  out.field("better", subject.higher_is_better() ? "higher"
                      : subject.is_judged()      ? "lower"
                                                 : "neither");
  if (subject.preference.is_guessed) out.field("better_is_guessed", true);
}

std::string to_json(const History& history) {
  json::Writer out;
  const auto write_series = [&](const MachineHistory& machine, const MetricSeries& series) {
    write_subject(out, series.subject);
    out.field("machine", machine.machine.name);
    out.field("setup", series.setup);
    out.key("points").objects(series.points, [&](const SeriesPoint& point) {
      const CodeState& state = machine.states[point.state];
      out.field_or_null("commit", state.hash());
      out.field_or_null("time", state.unix_time ? format_utc(*state.unix_time) : "");
      out.field("value", point.value);
      out.field_unless_empty("bound", name_of(point.bounds));
    });
  };
  out.object([&] {
    out.key("series").array(history, [&](const MachineHistory& machine) {
      for (const MetricSeries& series : machine.series)
        out.object([&] { write_series(machine, series); });
    });
  });
  return out.line();
}

std::string to_json(const std::vector<RunListing>& runs) {
  json::Writer out;
  out.object([&] {
    out.key("runs").objects(runs, [&](const RunListing& run) {
      out.field("id", run.id);
      out.field("results", run.result_count);
      out.field("machine", run.heading.machine.name);
      out.field_or_null("commit", run.heading.commit ? run.heading.commit->hash : "");
    });
  });
  return out.line();
}

}  // namespace hiwater
