#pragma once

#include <string>
#include <vector>

#include "cli/args/arguments.hpp"
#include "cli/args/common_options.hpp"
#include "cli/args/exit_status.hpp"
#include "cli/args/output.hpp"
#include "ops/run/run.hpp"

namespace hiwater {

struct Command {
  const char* name;
  const char* usage;  ///< What follows the name.
  const char* summary;
  Operands operands;
  std::vector<Option> options;
  int (*run)(const Arguments&);
  const char* question = "";  ///< Its heading in the help.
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

/// Each has `--help` among its options.
std::vector<Command> all_commands();

/// `status`, unless a signal has ended the work.
int status_unless(const std::optional<Interruption>& interruption, int status);

/// The one operand, or nothing.
std::string pattern_in(const Arguments& arguments);

}  // namespace hiwater
