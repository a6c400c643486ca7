#include "cli/command.hpp"
#include "cli/leak_options.hpp"
#include "ops/leaks/between_commands.hpp"

namespace hiwater::leaks_start_command {
namespace {

int execute(const Arguments& arguments) {
  const auto no_gpu_reason = start_leak_check(
      {.gpus = arguments.get(gpu_option).value_or(""), .state_path = arguments.get(state_option)});
  if (!no_gpu_reason) return exit_status::fine;
  print_stderr(Error("could not tell: " + no_gpu_reason->detail,
                     "`hiwater devices` says what was looked for"));
  return exit_status::could_not_tell;
}

}  // namespace

Command command() {
  return {"leaks start",
          "[OPTION]…",
          "note the devices' used memory, for `leaks check`",
          Operands::none,
          {gpu_option, state_option},
          execute};
}

}  // namespace hiwater::leaks_start_command
