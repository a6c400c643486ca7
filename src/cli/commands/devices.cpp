#include <unistd.h>

#include "cli/command.hpp"
#include "hiwater/devices.hpp"
#include "ops/devices/verify.hpp"
#include "report/data/inventory.hpp"
#include "report/text/inventory.hpp"
#include "report/text/verification.hpp"

namespace hiwater::devices_command {
namespace {

constexpr Switch verify_option{
    {"verify", nullptr, "allocate a known amount on each, and check every source of readings"}};
constexpr TextOption optional_json{
    {json_option.name, "[FILE]", json_option.help, 0, output_file(OutputKind::answer)}};

int execute(const Arguments& arguments) {
  if (run_as_traced_child()) return exit_status::fine;
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  if (arguments.has(verify_option)) {
    const Verification verification = verify_devices();
    write_answer(arguments, summary_of(verification, terminal), to_json(verification));
    return exit_status_of(gate_of(verification));
  }
  const Inventory inventory = devices();
  write_answer(arguments, summary_of(inventory, terminal), to_json(inventory));
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"devices",
          "[OPTION]…",
          "list every vendor's GPUs",
          Operands::none,
          {verify_option, optional_json},
          execute};
}

}  // namespace hiwater::devices_command
