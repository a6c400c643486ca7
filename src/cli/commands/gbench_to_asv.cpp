// In place of RAPIDS's GBenchToASV.py, with its flags and its names.

#include <fmt/core.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/new_record.hpp"
#include "formats/exports/asv.hpp"
#include "formats/read_paths.hpp"
#include "measure/gpu/observer.hpp"
#include "probe/git/repository.hpp"
#include "record/record_json.hpp"

namespace hiwater {
namespace {

std::string benchmark_name(const std::string& project, std::string_view function) {
  std::string name = project + ".";
  for (std::size_t at = 0; at < function.size(); ++at) {
    const bool is_scope = function.substr(at).starts_with("::");
    name += is_scope ? '_' : function[at] == '<' ? '[' : function[at] == '>' ? ']' : function[at];
    if (is_scope) ++at;
  }
  return name;
}

/// One result for each ASV benchmark, with the pieces of the name as its parameters.
std::vector<Result> as_asv_results(const std::vector<Record>& files, const std::string& project) {
  std::vector<Result> results;
  std::map<std::string, std::size_t> most_params;
  for (const Record& file : files) {
    for (const Result& row : file.results) {
      const auto pieces = split(row.name, '/');
      Result result{benchmark_name(project, pieces.front()), {}, row.status};
      for (std::size_t i = 1; i < pieces.size(); ++i)
        result.params[fmt::format("param{}", i - 1)] = pieces[i];
      if (const std::string* twin = row.params.find("occurrence")) result.name += "_" + *twin;
      const Metric* time = find_metric(row.metrics, metric::time);
      if (time) result.metrics = {*time};
      results.push_back(result);
      if (const Metric* rate = find_metric(row.metrics, metric::bytes_per_second)) {
        results.push_back({result.name + "_throughput", result.params, row.status, "", {*rate}});
      }
    }
  }
  for (const Result& result : results)
    most_params[result.name] = std::max(most_params[result.name], result.params.size());
  for (Result& result : results) {
    for (std::size_t i = result.params.size(); i < most_params[result.name]; ++i)
      result.params[fmt::format("param{}", i)] = "None";
  }
  return results;
}

std::string required(const Arguments& arguments, const char* option, char letter) {
  if (const auto value = arguments.text(option)) return *value;
  throw Error(fmt::format("-{} is missing", letter), "see `hiwater gbench-to-asv --help`");
}

int convert(const Arguments& arguments) {
  const std::string folder = required(arguments, "directory", 'd');
  const std::string name = required(arguments, "name", 'n');
  const std::string target = required(arguments, "target", 't');
  const json::Document requirements(arguments.text("requirements").value_or("{}"), "-r");
  FoundRecords found = read_paths({folder});
  std::erase_if(found.records, [](const Record& record) { return record.source.name != "gbench"; });
  if (found.records.empty())
    throw Error(fmt::format("{}: it holds no Google Benchmark results", folder));

  Record record = new_record(survey_gpus_patiently().all);
  if (const auto revision = arguments.text("commit"))
    record.commit = look_up_commit(*revision).value_or(Commit{*revision});
  if (!record.commit)
    throw Error("ASV needs a commit, and this is no git repository",
                "run it in the checkout, or give --commit");
  if (const auto label = environment_variable("ASV_LABEL"); label && !label->empty())
    record.machine.name = *label;
  for (const auto& [package, version] : requirements.root().members())
    record.environment[package] = version.label();

  record.results = as_asv_results(found.records, name);

  const std::string& remote = record.commit->remote;
  const std::string branch = arguments.text("branch").value_or(record.commit->branch);
  export_to_asv({record}, target,
                {name,
                 remote.empty() ? repository_root().value_or(".") : remote,
                 remote,
                 {branch.empty() ? "HEAD" : branch}},
                AsvNames::as_given);
  tell(fmt::format("Added {} from {}.\n", counted(record.results.size(), "result"),
                   counted(found.records.size(), "file")));
  return exit_status::fine;
}

}  // namespace

Command gbench_to_asv_command() {
  return {"gbench-to-asv",
          "-d DIR -n NAME -t OUT [-b BRANCH] [-r JSON]",
          "add Google Benchmark files straight to an ASV folder",
          Operands::none,
          {{"directory", "DIR", "where the files are", 'd'},
           {"name", "NAME", "the project, which starts each benchmark's name", 'n'},
           {"target", "OUT", "the ASV folder", 't'},
           {"branch", "BRANCH", "the branch; the current one by default", 'b'},
           {"requirements", "JSON", "an object of package versions", 'r'},
           {"commit", "REVISION", "the commit; the current one by default"}},
          convert};
}

}  // namespace hiwater
