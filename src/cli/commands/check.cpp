#include "ops/verdicts/check.hpp"
#include "cli/command.hpp"
#include "cli/verdict_output.hpp"

namespace hiwater::check_command {
namespace {

constexpr TextOption base_option{
    {"base", "BRANCH", "the branch whose history they are held against"}};
constexpr TextOption commit_option{{"commit", "REVISION", "check this commit's stored results"}};
constexpr ListOption results_option{{"results", "PATH",
                                     "check a file or folder, without storing it; may be repeated",
                                     0, input_file}};

constexpr Switch drift_option{
    {"fail-on-drift", nullptr, "exit 1 for any drift of the base, in a pull request too"}};
constexpr Switch accept_option{
    {"accept", nullptr,
     "record that this commit's figures are intended, or start a history with it"}};

int execute(const Arguments& arguments) {
  if (arguments.has(results_option) && arguments.has(commit_option))
    throw Error("--results and --commit each say what to check", "give one");
  const CheckOptions options{
      .result_paths = arguments.get(results_option),
      .commit = arguments.get(commit_option),
      .base_branch = arguments.get(base_option),
      .threshold = arguments.get(threshold_option).value_or(default_threshold),
      .database = arguments.get(db_option),
      .better = arguments.get(better_option),
      .accepts = arguments.has(accept_option)};
  const Comparison comparison = check_against_history(options, terminal_feedback());
  const int status = write_comparison(arguments, comparison);
  return arguments.has(drift_option) && !comparison.drifts.empty() ? exit_status::gate_failed
                                                                   : status;
}

}  // namespace

Command command() {
  return {
      "check",
      "[OPTION]…",
      "exit 1 if the newest results are worse than the history",
      Operands::none,
      {base_option, commit_option, results_option, threshold_option, strict_option, accept_option,
       drift_option, markdown_option, page_option, json_option, better_option, db_option},
      execute};
}

}  // namespace hiwater::check_command
