#include "cli/args/help.hpp"

#include <fmt/core.h>

#include "term/table.hpp"

namespace hiwater {

std::string help_for(const std::vector<Command>& commands) {
  Table table("ll", 2);
  for (const Command& command : commands) table.add({{command.name}, {command.summary}});
  return fmt::format(
      "hiwater: time, peak memory and leaks of GPU and CPU code\n\n"
      "usage: hiwater COMMAND [OPTION]…\n\n{}\n"
      "`hiwater COMMAND --help` lists a command's options, and `hiwater --version` the version.\n",
      table.render({}));
}

std::string help_for(const std::vector<Option>& options) {
  Table table("ll", 2);
  for (const Option& option : options) {
    const std::string letter = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
    table.add({{fmt::format("{}--{} {}", letter, option.name,
                            option.value_name ? option.value_name : "")},
               {option.help}});
  }
  return table.render({});
}

std::string help_for(const Command& command) {
  return fmt::format("hiwater {0}: {1}\n\nusage: hiwater {0} {2}\n\n{3}", command.name,
                     command.summary, command.usage, help_for(command.options));
}

}  // namespace hiwater
