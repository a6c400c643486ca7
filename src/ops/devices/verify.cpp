#include "ops/devices/verify.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "base/system/environment.hpp"
#include "base/system/subprocess.hpp"
#include "base/text/text.hpp"
#include "bench/device_timer.hpp"
#include "measure/gpu/timeouts.hpp"
#include "ops/devices/verify_sources.hpp"
#include "trace/gpu/tracer.hpp"
#include "trace/injection.hpp"

namespace hiwater {
namespace {

constexpr Bytes known_leak_bytes = 3 * mib;
constexpr const char* child_device_variable = "HIWATER_INTERNAL_LEAK_ON_DEVICE";

/// Tracers attach only at program start, so a second copy of this program makes the allocations.
void check_tracer(DeviceVerification& device, std::size_t number) {
  const std::string self = absolute_path("/proc/self/exe");
  const TraceFolder folder;
  const Tracer tracer(folder, self, {});
  tracer.start_trace();
  std::vector<std::string> command = inject_library(folder, Hooks::gpu);
  command.insert(command.begin(), "env");
  command.insert(command.end(),
                 {fmt::format("{}={}", child_device_variable, number), self, "devices"});
  Result result;
  if (output_of(command).exit_status == 0) {
    StackReader stacks(folder.path());
    tracer.explain(result, stacks, true, {});
  }

  const auto check = [&](const char* source, const char* name, Bytes truth) {
    const Metric* metric = find_metric(result.metrics, name);
    SourceCheck& added =
        device.checks.emplace_back(SourceCheck{source, unit::bytes, static_cast<double>(truth)});
    if (!metric) {
      added.seen = Unavailable{.detail = "the traced copy of hiwater failed"};
    } else {
      // A lower bound of 0 is no reading.
      const Reading<double> lower_bound = metric->figure.at_least();
      added.seen = lower_bound && lower_bound.value() > 0 ? lower_bound : metric->figure.exact();
    }
    // A driver may free the first block only after it has allocated the second.
    added.agrees =
        added.seen && (added.seen.value() == added.truth ||
                       (truth == known_allocation_bytes &&
                        added.seen.value() == known_allocation_bytes + known_leak_bytes));
  };
  check("tracing: the peak", metric::gpu_allocated, known_allocation_bytes);
  check("tracing: a leak", metric::gpu_leaked, known_leak_bytes);
}

/// Compares the device timer with the host's clock, over enough work to dwarf the latency of
/// synchronising. A busy machine can inflate the host's figure, so there are several attempts.
void check_timer(DeviceVerification& device, std::size_t number) try {
  const auto session = open_runtime_device(number);
  session->allocate(known_allocation_bytes);
  const auto timer = make_device_timer(session->stream());
  SourceCheck& check = device.checks.emplace_back(SourceCheck{"the device timer", unit::seconds});
  for (int attempt = 0, fills = 1; attempt < 12 && !check.agrees; ++attempt) {
    timer->block_stream(1);
    timer->mark_start();
    for (int i = 0; i < fills; ++i) session->enqueue_fill();
    timer->mark_end();
    const Stopwatch stopwatch;
    timer->finish();
    check.truth = stopwatch.seconds();
    check.seen = timer->elapsed_seconds();
    if (!check.seen) return;
    check.agrees = std::abs(check.seen.value() / check.truth - 1) < 0.05;
    if (check.truth < 0.02) fills = std::min(4 * fills, 256);
  }
} catch (const Error& error) {
  device.error = error.what();
}

}  // namespace

Verification verify_devices() {
  Verification verification = verify_sources(survey_gpus_with_timeout());
  for (std::size_t number = 0; number < verification.devices.size(); ++number) {
    if (!verification.devices[number].error.empty()) continue;
    check_tracer(verification.devices[number], number);
    check_timer(verification.devices[number], number);
  }
  return verification;
}

bool run_as_traced_child() {
  const auto number =
      to_number<std::size_t>(environment_variable(child_device_variable).value_or(""));
  if (!number) return false;
  static RuntimeSession* const never_closed = open_runtime_device(*number).release();
  never_closed->allocate(known_allocation_bytes);
  never_closed->release();
  never_closed->allocate(known_leak_bytes);
  return true;
}

Gate gate_of(const Verification& verification) {
  std::vector<Gate> parts;
  for (const DeviceVerification& device : verification.devices) {
    if (!device.error.empty()) parts.push_back(Gate::unknown);
    for (const SourceCheck& check : device.checks) {
      if (check.seen) parts.push_back(check.agrees ? Gate::passed : Gate::failed);
    }
  }
  return gate_of_all(parts);
}

}  // namespace hiwater
