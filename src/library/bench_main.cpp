#include <fmt/core.h>
#include <regex.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/read_file.hpp"
#include "base/text.hpp"
#include "base/write_file.hpp"
#include "bench/cases.hpp"
#include "cli/args/help.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/new_record.hpp"
#include "measure/scope/monitor.hpp"
#include "report/text/results_table.hpp"
#include "term/progress.hpp"

namespace hiwater {
namespace {

std::vector<Axis> replaced_axes(const Arguments& arguments) {
  std::vector<Axis> axes;
  for (const std::string_view typed : arguments.all("axis")) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string_view::npos || equals + 1 == typed.size()) {
      throw Error(fmt::format("--axis: '{}' is not NAME=VALUE,…", typed),
                  "for example, n=1000,2000");
    }
    Axis& axis = axes.emplace_back(Axis{std::string(typed.substr(0, equals))});
    for (const std::string_view value : split(typed.substr(equals + 1), ','))
      axis.values.emplace_back(trim(value));
  }
  return axes;
}

void keep_matching(std::vector<PlannedCase>& cases, const std::string& pattern) {
  regex_t compiled;
  if (::regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Error(fmt::format("--filter: '{}' is not a regular expression", pattern));
  }
  std::erase_if(cases, [&](auto& planned) {
    return ::regexec(&compiled, planned.title().c_str(), 0, nullptr, 0) != 0;
  });
  ::regfree(&compiled);
  if (cases.empty())
    throw Error(fmt::format("--filter: no case matches '{}'", pattern), "--list shows the cases");
}

std::vector<Result> run_cases(const std::vector<PlannedCase>& cases, const CaseSettings& settings) {
  std::vector<Result> results;
  ProgressBar progress(static_cast<int>(cases.size()));
  for (const PlannedCase& planned : cases) {
    progress.show(static_cast<int>(results.size()), planned.title());
    results.push_back(run_case(planned, settings));
    if (planned.spec->only)
      results.back().warnings.emplace_back("marked only(), so other cases did not run");
  }
  return results;
}

int run_benchmarks(const Arguments& arguments) {
  std::vector<PlannedCase> cases = plan_cases(registered_cases(), replaced_axes(arguments));
  if (cases.empty()) throw Error("this program has no cases", "register one with HIWATER_BENCH");
  if (const auto pattern = arguments.text("filter")) keep_matching(cases, *pattern);
  if (arguments.has("list")) {
    for (const PlannedCase& planned : cases) print(printable(planned.title()) + "\n");
    return exit_status::fine;
  }
  const CaseSettings settings{arguments.duration("time"), arguments.count("device", 0)};
  const RecordOutlets outlets(arguments);
  if (settings.device) select_device(*settings.device);

  const Reading<Gpus>& gpus = ScopeMonitor::of_this_process().gpus();
  Record record = outlets.any() ? new_record(gpus ? gpus.value() : Gpus()) : Record{};
  record.results = run_cases(cases, settings);
  std::fflush(stdout);  // What the cases printed comes first.
  const int stream = arguments.text("json") == "-" ? STDERR_FILENO : STDOUT_FILENO;
  write_all(stream, table_of(record.results, Terminal::of(stream)));
  if (!outlets.send(record)) return exit_status::bad_input;
  const auto failed = [](const Result& result) { return result.status == Status::failed; };
  return std::any_of(record.results.begin(), record.results.end(), failed)
             ? exit_status::gate_failed
             : exit_status::fine;
}

}  // namespace

int bench_main(int argc, char** argv) try {
  const std::string program = file_name(argv[0]);
  const std::vector<Option> options{
      {"list", nullptr, "print the cases, and run nothing"},
      {"filter", "REGEX", "run only the cases whose name and parameters match"},
      {"axis", "NAME=VALUE,…", "give an axis these values; may be repeated"},
      {"time", "DURATION", "the time limit of each case"},
      {"device", "N", "the device to use"},
      json_option,
      save_option,
      db_option,
      help_option};
  const Arguments arguments(program, options, Operands::none, {argv + 1, argv + argc});
  if (!arguments.has("help")) return run_benchmarks(arguments);
  print(fmt::format("usage: {} [OPTION]…\n\n{}", printable(program), help_for(options)));
  return exit_status::fine;
} catch (const Error& error) {
  tell(error);
  return exit_status::bad_input;
}

}  // namespace hiwater
