#include "report/html/page.hpp"

#include <fmt/format.h>

#include "record/json/record_json.hpp"
#include "record/remote.hpp"
#include "report/data/history.hpp"
#include "report/data/verdicts.hpp"
#include "report/html/answer_data.hpp"
#include "report/html/why_data.hpp"

namespace hiwater {

// The files of page/ and the dygraphs library, which CMake embeds at build time.
std::string_view page_html();
std::string_view page_css();
std::string_view elements_js();
std::string_view chart_js();
std::string_view flames_js();
std::string_view phases_js();
std::string_view why_js();
std::string_view run_js();
std::string_view answer_js();
std::string_view page_js();
std::string_view dygraphs_js();

namespace {

/// A point is [state index, value], followed by its lower and upper quartiles if they differ.
void write_points(json::Writer& out, const std::vector<SeriesPoint>& points) {
  out.array(points, [&](const SeriesPoint& point) {
    const bool has_spread = point.lower_quartile < point.upper_quartile;
    out.raw(has_spread ? fmt::format("[{},{:.5g},{:.5g},{:.5g}]", point.state, point.value,
                                     std::max(point.lower_quartile, -1e38F),
                                     std::min(point.upper_quartile, 1e38F))
                       : fmt::format("[{},{:.5g}]", point.state, point.value));
  });
}

void write_machine_history(json::Writer& out, const MachineHistory& machine,
                           const std::string& remote) {
  out.field("name", machine.place());
  out.key("states").objects(machine.states, [&](const CodeState& state) {
    out.field("time", state.unix_time);
    if (!state.commit) return;
    out.field("hash", state.commit->hash);
    if (state.commit->dirty) out.field("dirty", true);
    out.field_unless_empty(
        "page", commit_page_prefix(state.commit->remote.empty() ? remote : state.commit->remote));
  });
  out.key("series").objects(machine.series, [&](const MetricSeries& series) {
    write_subject(out, series.subject);
    out.field("setup", series.setup);
    out.field("judged", series.subject.is_judged());
    write_points(out.key("points"), series.points);
  });
}

std::string data_of(const ReportContent& content) {
  json::Writer out;
  out.object([&] {
    out.field("title", content.title);
    if (content.answer) write_answer_data(out.key("answer"), *content.answer);
    out.key("metrics").objects(metric_catalogue(), [&](const MetricTraits& traits) {
      out.field("name", traits.name);
      out.field("label", traits.label);
      out.field("chart", traits.chart);
    });
    out.key("machines").objects(content.history, [&](const MachineHistory& machine) {
      write_machine_history(out, machine, content.remote);
    });
    out.key("changes").objects(content.changes, [&](const Change& change) {
      write_change(out, change);
      out.field("of_machine", change.machine - content.history.data());
      out.field("of_series", change.series - change.machine->series.data());
      out.field("state", change.first_after);
      out.field("previous_state", change.last_before);
    });
    out.key("newest").array(content.newest.verdicts, [&](const Verdict& verdict) {
      if (verdict.outcome == Outcome::worse || verdict.outcome == Outcome::changed)
        out.object([&] { write_verdict(out, verdict); });
    });
    out.key("runs").objects(content.runs, [&](Record run) {
      write_why_data(out.key("why"), std::exchange(run.results.at(0).why, {}));
      write_leak_data(out.key("leaks"), run.results.at(0));
      write_phase_data(out.key("phases"), run.results.at(0));
      out.key("record").raw(to_json(run));
    });
  });
  // Escapes "<", the only character that can close a script element or start an HTML comment.
  std::string safe;
  for (const char c : out.take()) safe += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return safe;
}

}  // namespace

std::string html_report(const ReportContent& content) {
  const std::string_view library =
      dygraphs_js().substr(0, dygraphs_js().rfind("//# sourceMappingURL"));
  return fmt::format(
      fmt::runtime(page_html()), fmt::arg("style", page_css()), fmt::arg("data", data_of(content)),
      fmt::arg("library", library),
      fmt::arg("script", fmt::format("{}{}{}{}{}{}{}{}", elements_js(), chart_js(), flames_js(),
                                     phases_js(), why_js(), run_js(), answer_js(), page_js())));
}

}  // namespace hiwater
