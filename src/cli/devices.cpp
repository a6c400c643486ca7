#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/read_file.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "measure/gpu_observer.hpp"
#include "measure/verification.hpp"
#include "probe/gpu/inventory.hpp"
#include "report/inventory_report.hpp"
#include "report/verification_report.hpp"
#include "trace/tracer.hpp"

namespace hiwater {
namespace {

constexpr const char* leak_request = "HIWATER_INTERNAL_LEAK_ON_DEVICE";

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

/// Tracers attach only as a program starts, so a second copy of this one does the allocating.
void check_tracer(DeviceVerification& device, std::size_t number) {
  const std::string self = absolute_path("/proc/self/exe");
  const Tracer tracer(self, {});
  tracer.start_run();
  std::vector<std::string> command = tracer.environment();
  command.insert(command.begin(), "env");
  command.insert(command.end(), {fmt::format("{}={}", leak_request, number), self, "devices"});
  Result result;
  if (output_of(command)) tracer.finish_run(result);

  const auto check = [&](const char* source, const char* name, Bytes truth) {
    const Metric* metric = find_metric(result.metrics, name);
    SourceCheck& added =
        device.checks.emplace_back(SourceCheck{source, unit::bytes, static_cast<double>(truth)});
    added.seen = !metric ? Unavailable{.detail = "the traced copy of hiwater failed"}
                 : metric->incomplete.empty() || metric->value.value() > 0
                     ? metric->value
                     : Unavailable{.detail = metric->incomplete};
    // A driver may free the first block a moment after it has handed out the second.
    added.agrees =
        added.seen && (added.seen.value() == added.truth ||
                       (truth == known_amount && added.seen.value() == known_amount + known_leak));
  };
  check("tracing: the peak", metric::gpu_allocated, known_amount);
  check("tracing: a leak", metric::gpu_leaked, known_leak);
}

int list_devices(const Arguments& arguments) {
  if (const auto number = to_number<std::size_t>(environment_variable(leak_request).value_or(""))) {
    leak_known_amount(*number);
    return exit_status::fine;
  }
  const GpuSurvey survey = survey_gpus_patiently();
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  if (arguments.has("verify")) {
    Verification verification = verify_devices(survey);
    for (std::size_t i = 0; i < verification.devices.size(); ++i) {
      if (verification.devices[i].error.empty()) check_tracer(verification.devices[i], i);
    }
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
