// A replacement for RAPIDS's GBenchToASV.py, with the same flags.

#include <fmt/format.h>

#include "base/json/reader.hpp"
#include "base/text/text.hpp"
#include "cli/command.hpp"
#include "ops/history/gbench_to_asv.hpp"

namespace hiwater::gbench_to_asv_command {
namespace {

constexpr TextOption directory_option{{"directory", "DIR", "where the files are", 'd'}};
constexpr TextOption project_option{
    {"name", "NAME", "the project, which starts each benchmark's name", 'n'}};
constexpr TextOption target_option{{"target", "OUT", "the ASV folder", 't'}};
constexpr TextOption asv_branch_option{
    {"branch", "BRANCH", "the branch; the current one by default", 'b'}};
constexpr TextOption requirements_option{
    {"requirements", "JSON", "an object of package versions", 'r'}};
constexpr TextOption commit_option{
    {"commit", "REVISION", "the commit; the current one by default"}};

std::string required(const Arguments& arguments, const TextOption& option) {
  if (const auto value = arguments.get(option)) return *value;
  throw Error(fmt::format("-{} is missing", option.letter), "see `hiwater gbench-to-asv --help`");
}

int execute(const Arguments& arguments) {
  GbenchToAsvOptions options{.input_folder = required(arguments, directory_option),
                             .project = required(arguments, project_option),
                             .asv_folder = required(arguments, target_option),
                             .branch = arguments.get(asv_branch_option),
                             .commit = arguments.get(commit_option)};
  const json::Document requirements(arguments.get(requirements_option).value_or("{}"), "-r");
  for (const auto& [package, version] : requirements.root().members())
    options.requirements[package] = version.label();

  const auto [results, files] = gbench_to_asv(options);
  print_stderr(
      fmt::format("Added {} from {}.\n", counted(results, "result"), counted(files, "file")));
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"gbench-to-asv",
          "-d DIR -n NAME -t OUT [-b BRANCH] [-r JSON]",
          "add Google Benchmark files straight to an ASV folder",
          Operands::none,
          {directory_option, project_option, target_option, asv_branch_option, requirements_option,
           commit_option},
          execute};
}

}  // namespace hiwater::gbench_to_asv_command
