#include "ops/history/gbench_to_asv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/if_known.hpp"
#include "base/system/environment.hpp"
#include "base/system/subprocess.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "formats/format.hpp"
#include "formats/read_paths.hpp"
#include "measure/gpu/timeouts.hpp"
#include "ops/history/export.hpp"
#include "ops/new_record.hpp"
#include "probe/git/repository.hpp"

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

/// Parses "12.4" out of "Cuda compilation tools, release 12.4, V12.4.131".
std::optional<std::string> version_of_nvcc() {
  const std::string text = output_of({"nvcc", "--version"}).out;
  const auto all = words(text);
  const auto mark = std::ranges::find(all, "release");
  if (all.end() - mark < 2) return std::nullopt;
  return std::string(mark[1].substr(0, mark[1].find(',')));
}

/// One result per ASV benchmark. The parts of a name after each "/" become its parameters.
std::vector<Result> as_asv_results(const std::vector<Record>& files, const std::string& project) {
  std::vector<Result> results;
  std::map<std::string, std::size_t> max_params;
  for (const Record& file : files) {
    for (const Result& row : file.results) {
      const auto pieces = split(row.name, '/');
      Result result{benchmark_name(project, pieces.front()), {}, row.status};
      for (std::size_t i = 1; i < pieces.size(); ++i)
        result.params[fmt::format("param{}", i - 1)] = pieces[i];
      if (const std::string* occurrence = row.params.find("occurrence"))
        result.name += "_" + *occurrence;
      const Metric* time = find_metric(row.metrics, metric::time);
      if (time) result.metrics = {*time};
      results.push_back(result);
      if (const Metric* rate = find_metric(row.metrics, metric::bytes_per_second)) {
        results.push_back({result.name + "_throughput", result.params, row.status, "", {*rate}});
      }
    }
  }
  for (const Result& result : results)
    max_params[result.name] = std::max(max_params[result.name], result.params.size());
  for (Result& result : results) {
    for (std::size_t i = result.params.size(); i < max_params[result.name]; ++i)
      result.params[fmt::format("param{}", i)] = "None";
  }
  return results;
}

}  // namespace

GbenchToAsvAnswer gbench_to_asv(const GbenchToAsvOptions& options) {
  std::vector<Record> files = read_paths({options.input_folder}).records;
  std::erase_if(files,
                [](const Record& file) { return file.source.name != gbench_json_format().source; });
  if (files.empty())
    throw Error(fmt::format("{}: it holds no Google Benchmark results", options.input_folder));

  Record record = new_record(survey_gpus_with_timeout().all);
  if (options.commit)
    record.commit =
        if_known(Repository().look_up(*options.commit)).value_or(Commit{*options.commit});
  if (!record.commit)
    throw Error("ASV needs a commit, and " + Repository().look_up("HEAD").why().detail,
                fmt::format("run it in the checkout, or give {}", vocabulary().commit));
  Params stated;
  if (const auto label = environment_variable("ASV_LABEL"); label && !label->empty())
    stated["machine"] = record.machine.name = *label;
  if (const auto cuda = version_of_nvcc()) stated["cuda"] = *cuda;
  record.environment = options.requirements;
  record.results = as_asv_results(files, options.project);

  add_to_asv(record, options.asv_folder, options.project, record.commit->remote,
             options.branch.value_or(record.commit->branch), stated);
  return {record.results.size(), files.size()};
}

}  // namespace hiwater
