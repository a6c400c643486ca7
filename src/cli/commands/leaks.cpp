#include "cli/command.hpp"
#include "cli/leak_options.hpp"
#include "cli/measured_run.hpp"

namespace hiwater::leaks_command {
namespace {

int execute(const Arguments& arguments) {
  RunOptions options = run_options_in(arguments);
  options.traces = true;
  options.leak_tolerance_bytes = arguments.get(tolerance_option).value_or(0);
  return run_and_report(arguments, options, Summary::shown);
}

}  // namespace

Command command() {
  return {"leaks",
          "[OPTION]… [--] PROGRAM [ARGUMENT]…",
          "find a command's GPU memory leaks, to the byte and the line",
          Operands::command,
          {tolerance_option, suppressions_option, name_option, param_option, timeout_option,
           json_option, save_option, db_option},
          execute};
}

}  // namespace hiwater::leaks_command
