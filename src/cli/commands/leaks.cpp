#include "cli/command.hpp"
#include "cli/leak_options.hpp"
#include "cli/measured_run.hpp"

namespace hiwater::leaks_command {
namespace {

constexpr Switch host_option{
    {"host", nullptr, "fail too if a line's host memory keeps growing; no GPU is then needed"}};

constexpr Switch growth_option{
    {"fail-on-growth", nullptr,
     "fail too if a line's GPU memory piles up, though it is freed at exit"}};

constexpr TextOption output_option{{"output", "FILE",
                                    "write a page, with a flame graph of the leaks", 'o',
                                    output_file(OutputKind::page)}};
constexpr TextOption pprof_option{
    {"pprof", "FILE", "write the GPU leaks for pprof", 0, output_file(OutputKind::pprof)}};

int execute(const Arguments& arguments) {
  RunOptions options = run_options_in(arguments);
  options.traces = true;
  options.own_patterns = arguments.get(own_option);
  options.not_own_patterns = arguments.get(not_own_option);
  options.explains = arguments.has(host_option);
  options.fails_on_growth = arguments.has(growth_option);
  options.leak_tolerance_bytes = arguments.get(tolerance_option).value_or(0);
  return run_and_report(
      arguments, options, Summary::shown,
      {.page = arguments.get(output_option), .pprof = arguments.get(pprof_option)});
}

}  // namespace

Command command() {
  return {"leaks",
          "[OPTION]… [--] PROGRAM [ARGUMENT]…",
          "find the lines by which a command leaks GPU or host memory",
          Operands::command,
          {host_option, growth_option, tolerance_option, suppressions_option, own_option,
           not_own_option, output_option, pprof_option, name_option, param_option, timeout_option,
           record_json_option, save_option, db_option},
          execute};
}

}  // namespace hiwater::leaks_command
