#include "cli/measured_run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "cli/args/exit_status.hpp"
#include "cli/args/output.hpp"
#include "cli/args/record_outputs.hpp"
#include "report/text/leaks.hpp"
#include "report/text/results_table.hpp"
#include "report/text/summary.hpp"

namespace hiwater {
namespace {

Params params_in(const Arguments& arguments) {
  Params params;
  for (const std::string& typed : arguments.get(param_option)) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw Error(fmt::format("--param: '{}' is not KEY=VALUE", typed), "for example, batch=32");
    }
    if (params.find(typed.substr(0, equals))) {
      throw Error(fmt::format("--param: '{}' is given twice", typed.substr(0, equals)),
                  "one run has one value of each parameter");
    }
    params[typed.substr(0, equals)] = typed.substr(equals + 1);
  }
  return params;
}

/// The results of a `--scan` share a name. It is printed once, and their parameters label the rows.
std::string table_of_scan(std::vector<Result> results, const Terminal& terminal) {
  const std::string name = results.front().name;
  for (Result& result : results) result.name = describe(std::exchange(result.params, {}));
  return terminal.paint(name, Ink::bold) + "\n" + table_of(results, terminal);
}

/// Whether the command exceeded a limit or died of SIGKILL, as from the OOM killer.
bool hit_resource_limit(const RunAnswer& answer) {
  return answer.gate() == Gate::failed ||
         std::ranges::any_of(answer.record.results, [](const Result& result) {
           return result.command->exit_status == 128 + SIGKILL;
         });
}

void show(const RunAnswer& answer, Summary summary, const RunOptions& options) {
  const bool is_job_rank = options.job_folder.has_value();
  const bool is_scan = !options.scans.empty();
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  const Result& result = answer.record.results.front();
  if (summary == Summary::shown && is_scan) {
    print_stderr((terminal.interactive ? "\n" : "") +
                 table_of_scan(answer.record.results, terminal));
  } else if (summary == Summary::shown && !is_job_rank) {
    print_stderr((terminal.interactive ? "\n" : "") + summary_of(result, terminal));
    if (result.allocations) print_stderr(summary_of(*result.allocations, terminal));
  }
  for (const LimitVerdict& verdict : answer.verdicts) {
    if (verdict.gate() != Gate::passed || !(is_job_rank || is_scan))
      print_stderr(summary_of(verdict, terminal));
  }
  const bool attributes_to_lines = options.explains || options.leak_tolerance_bytes;
  if (summary == Summary::shown && !is_job_rank && !is_scan && !attributes_to_lines &&
      hit_resource_limit(answer))
    print_stderr(terminal.paint("`hiwater why`, in place of `run`, names the lines.", Ink::faint) +
                 "\n");
}

/// The exit status: the measured command's failure takes priority, then hiwater's, then the
/// verdicts. A server that is checked for growth has not failed by being ended.
int status_of(const RunAnswer& answer, const RunOptions& options, bool was_delivered) {
  for (const Result& result : answer.record.results) {
    if (result.command->was_stopped) return exit_status::gate_failed;
    if (options.judges_host_leaks() && was_ended_like_a_server(result)) continue;
    if (result.command->exit_status != 0) return result.command->exit_status;
  }
  if (answer.failure || !was_delivered) return exit_status::own_failure;
  if (answer.gate() == Gate::passed && answer.interruption && answer.was_cut_short)
    return 128 + answer.interruption->signal;
  return exit_status_of(answer.gate());
}

}  // namespace

RunOptions run_options_in(const Arguments& arguments) {
  if (arguments.operands().empty())
    throw Error("no command to measure", "for example: hiwater run -- make -j2");
  return {.command = arguments.operands(),
          .name = arguments.get(name_option),
          .params = params_in(arguments),
          .timeout_seconds = arguments.get(timeout_option),
          .suppression_files = arguments.get(suppressions_option)};
}

int run_and_report(const Arguments& arguments, RunOptions options, Summary summary,
                   const ProfileOutputs& profile_outlets) {
  const RecordOutputs outlets(arguments);
  options.describes_setup = outlets.any() || profile_outlets.page;
  const RunAnswer answer = run_and_measure(
      options, terminal_feedback(summary == Summary::shown ? Bar::shown : Bar::hidden));

  const bool has_result = !answer.record.results.empty();
  if (has_result) show(answer, summary, options);
  if (answer.failure) print_stderr(*answer.failure);
  bool was_delivered = !has_result || outlets.send(answer.record);
  try {
    if (has_result) profile_outlets.send(answer.record);
  } catch (const Error& error) {
    print_stderr(error);
    was_delivered = false;
  }
  const int status = status_of(answer, options, was_delivered);
  if (answer.interruption && status == 128 + answer.interruption->signal)
    die_if_ctrl_c(*answer.interruption);
  return status;
}

}  // namespace hiwater
