// The command line of a benchmark program: parses the options, runs the registered cases, and
// prints their table.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "cli/args/common_options.hpp"
#include "cli/args/exit_status.hpp"
#include "cli/args/file_guard.hpp"
#include "cli/args/help.hpp"
#include "cli/args/output.hpp"
#include "cli/args/record_outputs.hpp"
#include "cli/args/vocabulary.hpp"
#include "ops/harness/cases.hpp"
#include "report/text/results_table.hpp"

namespace hiwater {
namespace {

constexpr Switch list_option{{"list", nullptr, "print the cases, and run nothing"}};
constexpr TextOption filter_option{
    {"filter", "REGEX", "run only the cases whose name and parameters match"}};
constexpr ListOption axis_option{
    {"axis", "NAME=VALUE,…", "give an axis these values; may be repeated"}};
constexpr DurationOption time_option{{"time", "DURATION", "the time limit of each case"}};
constexpr CountOption device_option{{"device", "N", "the device to use"}, 0};
constexpr CountOption rounds_option{
    {"rounds", "N", "go through all cases N times, to average over the machine's drift"}, 1};
constexpr Switch cpu_time_option{{"cpu-time", nullptr, "give the CPU time of a call too"}};
constexpr PercentOption baseline_threshold_option{
    {"threshold", "PERCENT", "the least change from a baseline that matters; 1% by default"}};
constexpr Switch fail_on_worse_option{
    {"fail-on-worse", nullptr, "exit 1 if a case is worse than its baseline"}};

std::vector<Axis> replaced_axes(const Arguments& arguments) {
  std::vector<Axis> axes;
  for (const std::string_view argument : arguments.get(axis_option)) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string_view::npos || equals + 1 == argument.size()) {
      throw Error(fmt::format("--axis: '{}' is not NAME=VALUE,…", argument),
                  "for example, n=1000,2000");
    }
    Axis& axis = axes.emplace_back(Axis{std::string(argument.substr(0, equals))});
    for (const std::string_view value : split(argument.substr(equals + 1), ','))
      axis.values.emplace_back(trim(value));
  }
  return axes;
}

std::string drift_hint(const Record& record, const Terminal& terminal) {
  const auto drifts_much = [](const Result& result) {
    return result.sampling && result.sampling->is_limited_by_drift &&
           result.sampling->precision > 0.05;
  };
  const auto has_verdict = [](const Result& result) { return result.baseline.has_value(); };
  if (std::ranges::none_of(record.results, drifts_much) ||
      std::ranges::any_of(record.results, has_verdict))
    return {};
  return terminal.paint(
             "The machine's speed drifts. --rounds N averages over that, and it cancels "
             "out against a .baseline().",
             Ink::faint) +
         "\n";
}

int run_benchmarks(const Arguments& arguments) {
  const std::vector<PlannedCase> cases =
      choose_cases({replaced_axes(arguments), arguments.get(filter_option)});
  if (arguments.has(list_option)) {
    for (const PlannedCase& planned : cases)
      print(without_control_characters(planned.title()) + "\n");
    return exit_status::fine;
  }

  const RecordOutputs outlets(arguments);
  const CaseRunOptions options{
      {arguments.get(time_option), arguments.get(device_option), arguments.has(cpu_time_option)},
      outlets.any(),
      arguments.get(rounds_option).value_or(1),
      arguments.get(baseline_threshold_option).value_or(default_function_threshold)};
  const Record record = run_cases(cases, options, terminal_feedback());

  std::fflush(stdout);  // The cases' own buffered output must come before the table.
  const int stream = arguments.get(json_option) == "-" ? STDERR_FILENO : STDOUT_FILENO;
  const Terminal terminal = Terminal::of(stream);
  write_all(stream, table_of(record.results, terminal) + drift_hint(record, terminal));
  if (!outlets.send(record)) return exit_status::bad_input;
  const auto failed = [](const Result& result) { return result.status == Status::failed; };
  if (std::ranges::any_of(record.results, failed)) return exit_status::gate_failed;
  if (!arguments.has(fail_on_worse_option)) return exit_status::fine;
  const bool is_partial =
      std::ranges::any_of(cases, [](const PlannedCase& planned) { return planned.spec->only; });
  const Gate gate =
      gate_of_all({gate_of_baselines(record), is_partial ? Gate::unknown : Gate::passed});
  if (gate == Gate::unknown)
    warn(is_partial
             ? "--fail-on-worse: only() kept the other cases from running"
             : "--fail-on-worse: a verdict is missing or may be worse, or no case has a baseline");
  return exit_status_of(gate);
}

}  // namespace

int bench_main(int argc, char** argv) try {
  use_vocabulary(command_line_vocabulary);
  const std::string program = file_name(argv[0]);
  const std::vector<Option> options{
      list_option,          filter_option,      axis_option,     time_option,
      rounds_option,        device_option,      cpu_time_option, baseline_threshold_option,
      fail_on_worse_option, record_json_option, save_option,     db_option,
      help_option};
  const Arguments arguments(program, options, Operands::none, {argv + 1, argv + argc});
  refuse_to_overwrite(arguments, options, Operands::none);
  if (!arguments.has(help_option)) return run_benchmarks(arguments);
  print(fmt::format("usage: {} [OPTION]…\n\n{}", printable(program), help_for(options)));
  return exit_status::fine;
} catch (const Error& error) {
  print_stderr(error);
  return exit_status::bad_input;
}

}  // namespace hiwater
