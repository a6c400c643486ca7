#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/verdict_output.hpp"
#include "ops/verdicts/report.hpp"

namespace hiwater::report_command {
namespace {

constexpr TextOption output_option{
    {"output", "FILE", "hiwater-report.html by default", 'o', output_file(OutputKind::page)}};

int execute(const Arguments& arguments) {
  const std::string path = arguments.get(output_option).value_or("hiwater-report.html");
  write_report(
      {.result_paths = arguments.operands(),
       .branch = arguments.get(branch_option),
       .threshold = arguments.get(change_threshold_option).value_or(default_change_threshold),
       .output_path = path,
       .database = arguments.get(db_option),
       .better = arguments.get(better_option)},
      terminal_feedback());
  if (path != "-") print_stderr(Terminal{}.paint(fmt::format("Wrote {}.", path)) + "\n");
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"report",
          "[OPTION]… [PATH]…",
          "write the history, or files of results, as one HTML page",
          Operands::words,
          {output_option, branch_option, change_threshold_option, better_option, db_option},
          execute};
}

}  // namespace hiwater::report_command
