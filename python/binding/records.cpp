#include <nanobind/stl/map.h>

#include "base/if_known.hpp"
#include "base/write_file.hpp"
#include "binding.hpp"
#include "formats/asv/lock.hpp"
#include "judge/limit.hpp"
#include "measure/scope/monitor.hpp"
#include "ops/export.hpp"
#include "ops/history.hpp"
#include "ops/load.hpp"
#include "ops/new_record.hpp"
#include "ops/save.hpp"
#include "record/record_json.hpp"
#include "record/remote.hpp"
#include "report/text/results_table.hpp"
#include "report/text/summary.hpp"

namespace hiwater {
namespace {

using Texts = std::vector<std::string>;

Record parsed(const std::string& line) {
  Record record = read_record(json::Document(line, "record").root());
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

std::string record_of_now(bool with_gpus, bool with_commit) {
  const Gpus gpus =
      with_gpus ? if_known(ScopeMonitor::of_this_process().gpus()).value_or(Gpus()) : Gpus();
  return to_json(with_commit ? new_record(gpus) : Record{.machine = describe_machine(gpus)});
}

/// The name and unit of each metric of the catalogue.
std::map<std::string, std::string> metric_units() {
  std::map<std::string, std::string> units;
  for (const MetricTraits& traits : metric_catalogue()) units.emplace(traits.name, traits.unit);
  return units;
}

/// Why the record's one result has not kept the limit, if it has not.
std::optional<std::string> breach_of_limit(const std::string& line, const std::string& metric,
                                           double most) {
  const LimitVerdict verdict = judge_limit({metric, most}, parsed(line).results.at(0));
  return verdict.gate() == Gate::passed ? std::nullopt : std::optional(verdict.explanation);
}

}  // namespace

void bind_records(nb::module_& module) {
  module.def("metric_units", metric_units);
  module.def("limitable_metrics", [] { return limitable_metrics(Limits::in_tests); });
  module.def("breach_of_limit", breach_of_limit, nb::arg("line"), nb::arg("metric"),
             nb::arg("most"));
  module.def("new_record", record_of_now, nb::arg("with_gpus"), nb::arg("with_commit"));
  module.def(
      "read_paths",
      [](const Texts& paths, const std::string& columns) {
        return lines_of(load_records(paths, {}, columns));
      },
      WithoutGil());
  module.def("save", save, nb::arg("lines"), nb::arg("database").none(), WithoutGil());
  module.def(
      "history", [](const HistoryLocation& database) { return lines_of(stored_records(database)); },
      nb::arg("database").none(), WithoutGil());

  module.def("summary",
             [](const std::string& line) { return summary_of(parsed(line).results.at(0), {}); });
  module.def("table", [](const std::string& line) { return table_of(parsed(line).results, {}); });

  module.def(
      "export_to_asv",
      [](const std::string& line, const std::string& folder, const std::string& project,
         const std::string& repository, const std::string& branch) {
        add_to_asv(parsed(line), folder, project, repository, branch);
      },
      WithoutGil());
  module.def("without_credentials",
             [](const std::string& url) { return without_credentials(url); });
  module.def("write_file", [](const std::string& path, const std::string& text,
                              const std::string& drafts) { write_file(path, text, drafts); });
  module.def(
      "with_asv_lock",
      [](const std::string& folder, const nb::callable& work) {
        std::optional<AsvLock> lock;
        {
          const GilReleased waiting;
          lock.emplace(folder);
        }
        return work();
      },
      nb::sig("def with_asv_lock(folder: str, work: collections.abc.Callable[[], T], /) -> T"));
}

}  // namespace hiwater
