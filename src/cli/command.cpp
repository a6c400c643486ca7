#include "cli/command.hpp"

namespace hiwater {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  const char* question = "";
  const auto add = [&](Command command) {
    command.question = question;
    command.options.push_back(help_option);
    commands.push_back(std::move(command));
  };
#define HIWATER_QUESTION(text) question = text;
#define HIWATER_COMMAND(name) add(name##_command::command());
#include "cli/commands.def"
#undef HIWATER_COMMAND
#undef HIWATER_QUESTION
  return commands;
}

int status_or_signal(const std::optional<Interruption>& interruption, int status) {
  if (!interruption) return status;
  die_if_ctrl_c(*interruption);
  return 128 + interruption->signal;
}

std::string pattern_in(const Arguments& arguments) {
  if (arguments.operands().size() > 1)
    throw Error("give one pattern", "put quotes around one that has spaces or *");
  return arguments.operands().empty() ? "" : arguments.operands().front();
}

}  // namespace hiwater
