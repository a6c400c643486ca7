#include <unistd.h>

#include "base/files/write_file.hpp"
#include "base/system/clock.hpp"
#include "cli/command.hpp"
#include "cli/leak_options.hpp"
#include "ops/leaks/between_commands.hpp"
#include "record/json/record_json.hpp"
#include "report/text/leaks.hpp"
#include "report/text/summary.hpp"

namespace hiwater::leaks_check_command {
namespace {

constexpr QuantityOption settle_option{
    {"settle", "DURATION", "how long the driver may take to give memory back; 1s by default"},
    unit::seconds};
constexpr TextOption report_option{
    {"report", "FILE", "add a PASS or FAIL line for each device", 0, appended_file}};

int execute(const Arguments& arguments) {
  if (arguments.operands().size() != 1)
    throw Error("give one name for the check", "for example: hiwater leaks check unit-tests");
  const std::string& name = arguments.operands().front();
  LeakOptions criteria;
  criteria.tolerance_bytes = static_cast<Bytes>(arguments.get(tolerance_option).value_or(0));
  criteria.settle_seconds = arguments.get(settle_option).value_or(criteria.settle_seconds);

  const LeakEndAnswer found = end_leak_check({.name = name,
                                              .criteria = criteria,
                                              .state_path = arguments.get(state_option),
                                              .describes_setup = arguments.has(json_option)});

  print_stderr(summary_of(found.verdict, Terminal::of(STDERR_FILENO)));
  if (found.verdict.gate() == Gate::failed)
    print_stderr("`hiwater leaks -- COMMAND` names the lines that leak.\n");
  if (const auto file = arguments.get(report_option))
    append_to_file(*file,
                   tracker_lines(name, found.report, criteria.tolerance_bytes, unix_seconds()));
  if (const auto file = arguments.get(json_option))
    write_output(*file, OutputKind::records, to_json(found.record));
  return exit_status_of(found.verdict.gate());
}

}  // namespace

Command command() {
  return {"leaks check",
          "[OPTION]… NAME",
          "fail if the devices' used memory has grown since `leaks start`",
          Operands::words,
          {tolerance_option, settle_option, report_option, state_option, record_json_option},
          execute};
}

}  // namespace hiwater::leaks_check_command
