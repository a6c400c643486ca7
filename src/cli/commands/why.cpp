#include "cli/command.hpp"
#include "cli/run_options.hpp"

namespace hiwater::why_command {
namespace {

constexpr TextOption output_option{{"output", "FILE",
                                    "write a page with the timeline by line, and a flame graph",
                                    'o', output_file(OutputKind::page)}};
constexpr TextOption folded_option{{"folded", "FILE", "write the host peak as folded stacks", 0,
                                    output_file(OutputKind::folded_stacks)}};
constexpr TextOption pprof_option{{"pprof", "FILE", "write the peaks and the CPU time for pprof", 0,
                                   output_file(OutputKind::pprof)}};
constexpr Switch by_process_option{{"by-process", nullptr, "show the lines of each process too"}};

int execute(const Arguments& arguments) {
  RunOptions options = full_run_options_in(arguments);
  options.explains = true;
  options.own_patterns = arguments.get(own_option);
  options.not_own_patterns = arguments.get(not_own_option);
  options.splits_by_process = arguments.has(by_process_option);
  return run_and_report(arguments, options, summary_choice_in(arguments),
                        {arguments.get(output_option), arguments.get(folded_option),
                         arguments.get(pprof_option), arguments.get(perfetto_option)});
}

}  // namespace

Command command() {
  std::vector<Option> options = options_of_run();
  options.insert(options.begin(), {output_option, folded_option, pprof_option, own_option,
                                   not_own_option, by_process_option});
  return {"why",
          "[OPTION]… [--] PROGRAM [ARGUMENT]…",
          "find the lines and phases behind a command's memory and CPU time",
          Operands::command,
          options,
          execute};
}

}  // namespace hiwater::why_command
