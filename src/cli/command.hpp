#pragma once

#include <vector>

#include "cli/args/arguments.hpp"
#include "judge/limit.hpp"

namespace hiwater {

namespace exit_status {
constexpr int fine = 0;
constexpr int gate_failed = 1;
constexpr int bad_input = 2;
constexpr int could_not_tell = 3;
constexpr int own_failure = 125;  ///< Of hiwater itself, while it was running a command.
}  // namespace exit_status

inline int exit_status_of(const LimitVerdict& verdict) {
  using enum LimitVerdict::Outcome;
  return verdict.outcome == kept       ? exit_status::fine
         : verdict.outcome == exceeded ? exit_status::gate_failed
                                       : exit_status::could_not_tell;
}

struct Command {
  const char* name;
  const char* usage;  ///< What follows the name.
  const char* summary;
  Operands operands;
  std::vector<Option> options;
  int (*run)(const Arguments&);
};

constexpr Option json_option{"json", "FILE", "write the result as JSON; - is standard output"};
constexpr Option save_option{"save", nullptr, "add the record to the history"};
constexpr Option db_option{
    "db", "PATH",
    "the history: a file, or postgresql://…; HIWATER_DB or .hiwater/history.db by default"};
constexpr Option help_option{"help", nullptr, "show this text", 'h'};
constexpr Option gpu_option{"gpu", "LIST", "indices, UUIDs or PCI addresses; or all, or none"};
constexpr Option tolerance_option{"tolerance", "SIZE", "a leak up to this size passes"};

/// The one operand, or nothing.
inline std::string pattern_in(const Arguments& arguments) {
  if (arguments.operands().size() > 1)
    throw Error("give one pattern", "put quotes around one that has spaces or *");
  return arguments.operands().empty() ? "" : arguments.operands().front();
}

Command run_command();
Command devices_command();
Command watch_command();
Command leaks_command();
Command leaks_start_command();
Command leaks_check_command();
Command show_command();
Command import_command();
Command history_command();
Command forget_command();
Command export_command();
Command gbench_to_asv_command();
Command versus_command();
Command compare_command();
Command check_command();
Command changes_command();
Command report_command();

/// In the order of `hiwater --help`. Each has `--help` among its options.
std::vector<Command> all_commands();

}  // namespace hiwater
