#include "cli/command.hpp"

namespace hiwater {

std::vector<Command> all_commands() {
  std::vector<Command> commands{
      run_command(),          leaks_command(),   leaks_start_command(), leaks_check_command(),
      devices_command(),      watch_command(),   versus_command(),      compare_command(),
      check_command(),        changes_command(), report_command(),      show_command(),
      import_command(),       history_command(), forget_command(),      export_command(),
      gbench_to_asv_command()};
  for (Command& command : commands) command.options.push_back(help_option);
  return commands;
}

}  // namespace hiwater
