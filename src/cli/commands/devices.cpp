#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "measure/gpu/observer.hpp"
#include "ops/verify/sources.hpp"
#include "ops/verify/tracers.hpp"
#include "probe/gpu/inventory.hpp"
#include "report/text/inventory.hpp"
#include "report/text/verification.hpp"

namespace hiwater {
namespace {

int status_of(const Verification& verification) {
  bool any_agreed = false;
  bool any_failed = false;
  for (const DeviceVerification& device : verification.devices) {
    any_failed = any_failed || !device.error.empty();
    for (const SourceCheck& check : device.checks) {
      if (check.seen && !check.agrees) return exit_status::gate_failed;
      any_agreed = any_agreed || check.agrees;
    }
  }
  return any_agreed && !any_failed ? exit_status::fine : exit_status::could_not_tell;
}

int list_devices(const Arguments& arguments) {
  if (serve_tracer_check()) return exit_status::fine;
  const GpuSurvey survey = survey_gpus_patiently();
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  if (arguments.has("verify")) {
    Verification verification = verify_devices(survey);
    check_tracers_and_timers(verification);
    answer(arguments, summary_of(verification, terminal), to_json(verification));
    return status_of(verification);
  }
  const Inventory inventory = take_inventory(survey);
  answer(arguments, summary_of(inventory, terminal), to_json(inventory));
  return exit_status::fine;
}

}  // namespace

Command devices_command() {
  return {
      "devices",
      "[OPTION]…",
      "list every vendor's GPUs",
      Operands::none,
      {{"verify", nullptr, "allocate a known amount on each, and check every source of readings"},
       {"json", "[FILE]", json_option.help}},
      list_devices};
}

}  // namespace hiwater
