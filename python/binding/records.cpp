// Bindings for reading, storing, exporting and printing records. A `line` is one record as JSON.

#include <algorithm>

#include "base/files/write_file.hpp"
#include "base/if_known.hpp"
#include "binding.hpp"
#include "formats/asv/lock.hpp"
#include "judge/limit.hpp"
#include "measure/scope/monitor.hpp"
#include "ops/history/export.hpp"
#include "ops/history/history.hpp"
#include "ops/history/load.hpp"
#include "ops/history/save.hpp"
#include "ops/new_record.hpp"
#include "ops/output_file.hpp"
#include "record/json/record_json.hpp"
#include "record/remote.hpp"
#include "report/text/results_table.hpp"
#include "report/text/summary.hpp"

namespace hiwater::python {
namespace {

using Texts = std::vector<std::string>;

Record parsed(const std::string& line) {
  Record record = read_whole_record(json::Document(line, "record").root());
  require_storable(record, "record");
  return record;
}

Texts lines_of(const std::vector<Record>& records) {
  Texts lines;
  for (const Record& record : records) lines.push_back(to_json(record));
  return lines;
}

int save(const Texts& lines, const HistoryLocation& database) {
  std::vector<Record> records;
  for (const std::string& line : lines) records.push_back(parsed(line));
  return save_records(std::move(records), database);
}

std::string new_record_json(bool with_gpus, bool with_commit) {
  const Gpus gpus =
      with_gpus ? if_known(ScopeMonitor::of_this_process().gpus()).value_or(Gpus()) : Gpus();
  return to_json(with_commit ? new_record(gpus) : Record{.machine = describe_machine(gpus)});
}

/// The name and unit of each metric of the catalogue.
Dict<std::string> metric_units() {
  Dict<std::string> units;
  for (const MetricTraits& traits : metric_catalogue())
    units.emplace_back(traits.name, traits.unit);
  std::ranges::sort(units);
  return units;
}

Texts metrics_limitable_in_tests() { return limitable_metrics(Limits::in_tests); }

/// Why the record's only result does not pass the limit. Returns nothing if it passes.
std::optional<std::string> breach_of_limit(const std::string& line, const std::string& metric,
                                           double max_value) {
  const LimitVerdict verdict = judge_limit({metric, max_value}, parsed(line).results.at(0));
  return verdict.gate() == Gate::passed ? std::nullopt : std::optional(verdict.explanation);
}

Texts read_paths(const Texts& paths, const std::string& columns) {
  return lines_of(load_records(paths, {}, columns));
}

Texts figures(const HistoryLocation& database, const std::string& name, const std::string& metric,
              const std::optional<std::string>& since, const std::optional<std::string>& until) {
  Texts lines;
  read_stored_figures({.database = database, .since = since, .until = until}, name, metric,
                      [&](const Record& record) { lines.push_back(to_json(record)); });
  return lines;
}

std::string summary(const std::string& line) { return summary_of(parsed(line).results.at(0), {}); }
std::string table(const std::string& line) { return table_of(parsed(line).results, {}); }
std::string public_url(const std::string& url) { return without_credentials(url); }

void export_line_to_asv(const std::string& line, const std::string& folder,
                        const std::string& project, const std::string& repository,
                        const std::string& branch, const std::string& context) {
  add_to_asv(parsed(line), folder, project, repository, branch,
             params_at(json::Document(context, "metadata").root(), "stated"));
}

void write_atomically(const std::string& path, const std::string& text, const std::string& drafts) {
  write_file(path, text, drafts);
}

void write_page(const std::string& path, const std::string& html) {
  write_output(path, OutputKind::page, html);
}

Object with_asv_lock(const std::string& folder, const std::function<Object()>& work) {
  const AsvLock lock(folder);
  return work();
}

}  // namespace

void bind_records(PyObject* module) {
  add_function<metric_units>(module, "metric_units");
  add_function<metrics_limitable_in_tests>(module, "limitable_metrics");
  add_function<breach_of_limit>(module, "breach_of_limit", {"line", "metric", "most"});
  add_function<new_record_json>(module, "new_record", {"with_gpus", "with_commit"});
  add_function<read_paths, Gil::released>(module, "read_paths", {"paths", "columns"});
  add_function<save, Gil::released>(module, "save", {"lines", "database"});
  add_function<stored_lines, Gil::released>(module, "history", {"database"});
  add_function<figures, Gil::released>(module, "figures",
                                       {"database", "name", "metric", "since", "until"});
  add_function<summary>(module, "summary", {"line"});
  add_function<table>(module, "table", {"line"});
  add_function<export_line_to_asv, Gil::released>(
      module, "export_to_asv", {"line", "folder", "project", "repository", "branch", "context"});
  add_function<public_url>(module, "without_credentials", {"url"});
  add_function<write_atomically>(module, "write_file", {"path", "text", "drafts"});
  add_function<write_page>(module, "write_page", {"path", "html"});
  add_function<with_asv_lock, Gil::released>(module, "with_asv_lock", {"folder", "work"});
}

}  // namespace hiwater::python
