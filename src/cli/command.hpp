#pragma once

#include <string>
#include <vector>

#include "cli/args/arguments.hpp"
#include "cli/args/common_options.hpp"
#include "cli/args/exit_status.hpp"
#include "cli/args/output.hpp"
#include "ops/run/run.hpp"

namespace hiwater {

/// A subcommand of `hiwater`. The help, the man page and the completions are made from these.
struct Command {
  const char* name;
  const char* usage;  ///< The synopsis after the command's name.
  const char* summary;
  Operands operands;
  std::vector<Option> options;
  int (*run)(const Arguments&);
  const char* question = "";  ///< The heading under which `hiwater --help` lists the command.
};

// Each command has a namespace of its own, as their options share names.
#define HIWATER_QUESTION(text)
#define HIWATER_COMMAND(name) \
  namespace name##_command {  \
    Command command();        \
  }
#include "cli/commands.def"
#undef HIWATER_COMMAND
#undef HIWATER_QUESTION

/// Adds `--help` to each command's options.
std::vector<Command> all_commands();

/// `status`, or 128 + the signal that interrupted the work. After Ctrl-C, dies of SIGINT instead.
int status_or_signal(const std::optional<Interruption>& interruption, int status);

/// The single operand, or "" if there is none. Throws if there are several.
std::string pattern_in(const Arguments& arguments);

}  // namespace hiwater
