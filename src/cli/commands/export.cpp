#include <fmt/core.h>

#include <algorithm>

#include "base/read_file.hpp"
#include "base/text.hpp"
#include "base/write_file.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "formats/exports/asv.hpp"
#include "formats/exports/csv.hpp"
#include "history/order.hpp"
#include "probe/git/repository.hpp"
#include "record/record_json.hpp"

namespace hiwater {
namespace {

/// asv reads the order of commits from a repository. The one at hand needs no network or password.
AsvProject project_of(const std::vector<Record>& records) {
  const std::optional<Commit> here = current_commit();
  AsvProject project{.repository = repository_root().value_or(""),
                     .remote = here ? here->remote : ""};
  std::vector<std::string> branches;
  for (const Record& record : records) {
    if (!record.commit) continue;
    if (project.remote.empty()) project.remote = record.commit->remote;
    if (std::find(branches.begin(), branches.end(), record.commit->branch) == branches.end())
      branches.push_back(record.commit->branch);
  }
  // A branch that is gone would make `asv publish` fail.
  std::copy_if(branches.begin(), branches.end(), std::back_inserter(project.branches),
               [&](const std::string& branch) {
                 return !branch.empty() && (!here || look_up_commit(branch));
               });
  if (project.branches.empty())
    project.branches = {here && !here->branch.empty() ? here->branch : "HEAD"};
  if (project.repository.empty())
    project.repository = project.remote.empty() ? "." : project.remote;
  project.name = file_name(project.repository == "." ? absolute_path(".") : project.repository);
  return project;
}

int export_history(const Arguments& arguments) {
  if (!arguments.has("asv") && !arguments.has("json") && !arguments.has("csv")) {
    throw Error("nothing to write", "give --asv DIR, --json FILE or --csv FILE");
  }
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  const std::vector<Record> records = load_in_order(store);
  for (const char* option : {"json", "csv"}) {
    if (arguments.has(option) &&
        absolute_path(*arguments.text(option)) == absolute_path(store.name())) {
      throw Error(fmt::format("--{}: that file is the history itself", option), "choose another");
    }
  }
  if (const auto path = arguments.text("json")) {
    std::string lines;
    for (const Record& record : records) lines += to_json(record);
    write_file(*path, lines);
  }
  if (const auto path = arguments.text("csv")) write_file(*path, to_csv(records));
  if (const auto folder = arguments.text("asv")) {
    const AsvExport done = export_to_asv(records, *folder, project_of(records));
    tell(fmt::format("Wrote {}.\n", counted(done.files, "ASV result file")));
    if (done.without_commit > 0)
      warn(fmt::format("left out {} with no commit; import with --commit",
                       counted(done.without_commit, "record")));
  }
  return exit_status::fine;
}

}  // namespace

Command export_command() {
  return {"export",
          "[OPTION]…",
          "write the history for ASV, or as JSON or CSV",
          Operands::none,
          {{"asv", "DIR", "merge it into this airspeed velocity folder"},
           {"json", "FILE", "every record, one a line; `import` reads it back without loss"},
           {"csv", "FILE", "one row a metric"},
           db_option},
          export_history};
}

}  // namespace hiwater
