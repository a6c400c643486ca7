#include "base/write_file.hpp"
#include "binding.hpp"
#include "cli/new_record.hpp"
#include "formats/asv/lock.hpp"
#include "formats/exports/asv.hpp"
#include "formats/read_paths.hpp"
#include "history/order.hpp"
#include "history/provenance.hpp"
#include "measure/scope/monitor.hpp"
#include "probe/git/repository.hpp"
#include "probe/host/machine.hpp"
#include "record/record_json.hpp"
#include "record/remote.hpp"
#include "report/text/results_table.hpp"
#include "report/text/summary.hpp"

namespace hiwater {
namespace {

using Texts = std::vector<std::string>;
using Location = std::optional<std::string>;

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

int save(const Texts& lines, const Location& database) {
  Provenance provenance;
  std::vector<NewRecord> records;
  for (const std::string& line : lines) {
    Record record = parsed(line);
    provenance.correct(record);
    records.push_back(provenance.complete(std::move(record)));
  }
  return Store::open(database, Store::IfAbsent::create).add(records);
}

std::string record_of_now(bool with_gpus, bool with_commit) {
  Record record = with_commit ? new_record({}) : Record{.machine = describe_host()};
  if (const Reading<Gpus>* gpus = with_gpus ? &ScopeMonitor::of_this_process().gpus() : nullptr;
      gpus && *gpus) {
    add_gpus(record.machine, gpus->value());
  }
  return to_json(record);
}

}  // namespace

void bind_records(nb::module_& module) {
  module.def("new_record", record_of_now);
  module.def(
      "read_paths",
      [](const Texts& paths, const std::string& columns) {
        return lines_of(read_paths(paths, columns).records);
      },
      WithoutGil());
  module.def("save", save, nb::arg("lines"), nb::arg("database").none(), WithoutGil());
  module.def(
      "history",
      [](const Location& database) {
        Store store = Store::open(database, Store::IfAbsent::refuse);
        return lines_of(load_in_order(store));
      },
      nb::arg("database").none(), WithoutGil());

  module.def("summary",
             [](const std::string& line) { return summary_of(parsed(line).results.at(0), {}); });
  module.def("table", [](const std::string& line) { return table_of(parsed(line).results, {}); });

  module.def(
      "export_to_asv",
      [](const std::string& line, const std::string& folder, const std::string& project,
         const std::string& repository, const std::string& branch) {
        const std::string remote = without_credentials(repository);
        export_to_asv(
            {parsed(line)}, folder,
            {project, remote.empty() ? repository_root().value_or(".") : remote, remote, {branch}},
            AsvNames::as_given);
      },
      WithoutGil());
  module.def("without_credentials",
             [](const std::string& url) { return without_credentials(url); });
  module.def("write_file", [](const std::string& path, const std::string& text,
                              const std::string& drafts) { write_file(path, text, drafts); });
  module.def("with_asv_lock", [](const std::string& folder, const nb::callable& work) {
    std::optional<AsvLock> lock;
    {
      const nb::gil_scoped_release waiting;
      lock.emplace(folder);
    }
    return work();
  });
}

}  // namespace hiwater
