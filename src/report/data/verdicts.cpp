#include "report/data/verdicts.hpp"

#include "base/system/clock.hpp"
#include "record/json/profile_json.hpp"
#include "record/json/record_json.hpp"
#include "report/data/history.hpp"

namespace hiwater {
namespace {

void write_unjudged(json::Writer& out, const std::vector<UnjudgedCase>& cases) {
  out.objects(cases, [&](const UnjudgedCase& one) {
    out.field("name", one.name);
    write_params(out.key("params"), one.params);
    out.field_unless_empty("message", one.message);
  });
}

void write_lasting(json::Writer& out, const std::vector<LastingRegression>& regressions) {
  out.objects(regressions, [&](const LastingRegression& one) {
    write_subject(out, one.subject);
    out.field("before", one.before);
    out.field("after", one.after);
    out.field_or_null("previous_commit", one.first.hash());
    out.field_or_null("commit", one.last.hash());
    out.field("verdict", name_of(one.outcome));
    out.field("confirmed", one.is_confirmed);
  });
}

void write_line_changes(json::Writer& out, const std::vector<LineChange>& lines) {
  out.objects(lines, [&](const LineChange& line) {
    out.field("base", line.base);
    out.field("new", line.value);
    out.field("kind", line.kind);
    out.field_unless_empty("source", line.source);
    out.field("touched", line.is_touched);
    if (line.touched_caller) out.field("touched_caller", *line.touched_caller);
    write_stack(out.key("stack"), line.stack);
  });
}

}  // namespace

void write_verdict(json::Writer& out, const Verdict& verdict) {
  write_subject(out, verdict.subject);
  out.field_unless_empty("machine", verdict.place);
  out.field("base", verdict.base);
  out.field("new", verdict.value);
  out.field("ratio", verdict.ratio);
  out.field("low", verdict.low);
  out.field("high", verdict.high);
  out.field("verdict", name_of(verdict.outcome));
  out.field_unless_empty("reason", verdict.reason);
  if (verdict.may_be_worse) out.field("may_be_worse", true);
  out.field("suite_wide", verdict.suite_wide);
  if (verdict.commits_worse > 0) out.field("commits_worse", verdict.commits_worse);
  if (!verdict.explanation) return;
  write_line_changes(out.key("causes"), verdict.explanation->causes);
  write_line_changes(out.key("moved"), verdict.explanation->moved);
  write_line_changes(out.key("shrunk"), verdict.explanation->shrunk);
  out.field_unless_empty("causes_note", verdict.explanation->note);
}

void write_verdicts(json::Writer& out, const std::vector<Verdict>& verdicts) {
  out.objects(verdicts, [&](const Verdict& verdict) { write_verdict(out, verdict); });
}

std::string to_json(const Comparison& comparison) {
  json::Writer out;
  out.object([&] {
    out.field("base", comparison.base);
    out.field("new", comparison.candidate);
    out.field("threshold", comparison.threshold);
    write_verdicts(out.key("verdicts"), comparison.verdicts);
    if (!comparison.asides.empty()) write_verdicts(out.key("asides"), comparison.asides);
    write_unjudged(out.key("appeared"), comparison.appeared);
    write_unjudged(out.key("vanished"), comparison.vanished);
    write_unjudged(out.key("failed"), comparison.failed);
    write_lasting(out.key("steps"), comparison.steps);
    write_lasting(out.key("drifts"), comparison.drifts);
    if (comparison.adds_the_benchmark) out.field("adds_the_benchmark", true);
    std::vector<std::string> notes = comparison.notes;
    notes.insert(notes.end(), comparison.alerts.begin(), comparison.alerts.end());
    out.key("notes").array(notes);
  });
  return out.line();
}

void write_change(json::Writer& out, const Change& change) {
  const CodeState& first = change.machine->states[change.first_after];
  write_subject(out, change.series->subject);
  out.field("machine", change.machine->machine.name);
  out.field("setup", change.series->setup);
  out.field_or_null("commit", first.hash());
  out.field_or_null("previous_commit", change.machine->states[change.last_before].hash());
  out.field_or_null("time", first.unix_time ? format_utc(*first.unix_time) : "");
  out.field("before", change.before);
  out.field("after", change.after);
  out.field("ratio", change.ratio(change.after));
  out.field("low", change.ratio(change.low));
  out.field("high", change.ratio(change.high));
  out.field("verdict", name_of(change.outcome()));
  out.field_unless_empty("reason", change.cause);
  out.field("suite_wide", change.suite_wide);
  out.field("drift", change.is_drift);
}

std::string to_json(const std::vector<Change>& changes) {
  json::Writer out;
  out.object([&] {
    out.key("changes").objects(changes, [&](const Change& change) { write_change(out, change); });
  });
  return out.line();
}

}  // namespace hiwater
