#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/measured_run.hpp"
#include "judge/limit.hpp"
#include "report/text/summary.hpp"

namespace hiwater {
namespace {

int trace_leaks(const Arguments& arguments) {
  const double tolerance = arguments.quantity("tolerance", unit::bytes).value_or(0);
  return run_and_report(arguments, Tracing::on,
                        [&](const Result& result, const Terminal& terminal) {
                          const LimitVerdict verdict = judge_leaks(result, tolerance);
                          tell(summary_of(verdict, terminal));
                          return exit_status_of(verdict);
                        });
}

}  // namespace

Command leaks_command() {
  return {"leaks",
          "[OPTION]… [--] PROGRAM [ARGUMENT]…",
          "find a command's GPU memory leaks, to the byte and the line",
          Operands::command,
          {tolerance_option, suppressions_option, name_option, param_option, timeout_option,
           json_option, save_option, db_option},
          trace_leaks};
}

}  // namespace hiwater
