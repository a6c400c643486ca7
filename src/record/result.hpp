#pragma once

// A `Result` is everything that was measured for one case: a command, a benchmark or a phase.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/devices/device.hpp"
#include "record/job.hpp"
#include "record/metrics/metric.hpp"
#include "record/params.hpp"
#include "record/phases.hpp"
#include "record/profiles/allocations.hpp"
#include "record/profiles/profile.hpp"
#include "record/timeline.hpp"

namespace hiwater {

struct DeviceResult {
  DeviceIdentity identity;
  std::vector<Metric> metrics;
  std::vector<TimelinePoint> timeline;
};

struct Warning {
  Warning(const char* message) : text(message), kind(text) {}
  Warning(std::string message) : text(std::move(message)), kind(text) {}
  Warning(const std::string& what, const std::string& details)
      : text(what + ": " + details), kind(what) {}

  std::string text;
  std::string kind;  ///< When runs are merged, only one warning of each kind is kept.
};

struct RunCounts {
  int succeeded = 0;
  int failed = 0;
  int timed_out = 0;

  int total() const { return succeeded + failed + timed_out; }
};

/// Extra fields of a result that comes from running a command.
struct CommandDetails {
  std::vector<std::string> arguments;
  int exit_status = 0;
  RunCounts runs;
  /// An upper bound on the time spent waiting for a CPU core. 0 if the machine was not busy.
  double core_wait_seconds = 0;
  // The rest are not stored in records.
  bool was_stopped = false;    ///< hiwater stopped the command at a limit.
  bool has_started = true;     ///< False if the command could not be executed.
  double start_unix_time = 0;  ///< Of the last run.
};

/// Why the harness stopped sampling, as records spell it.
namespace stopped {
constexpr const char* settled = "settled";
constexpr const char* time_limit = "time limit";
constexpr const char* count = "count";
}  // namespace stopped

/// How the benchmark harness sampled a result.
struct Sampling {
  std::string stopped;
  std::int64_t iterations = 0;
  int throttled = 0;  ///< The number of throttled samples.
  /// The half-width of the median's confidence interval, relative to the median. It allows for slow
  /// variation in the machine's speed.
  std::optional<double> precision;
  bool is_limited_by_drift = false;  ///< That variation dominates, so more samples would not help.
};

/// The comparison of a case with its baseline case. The two were timed in alternation.
struct BaselineVerdict {
  std::string axis;
  std::string value;  ///< The baseline's value on that axis.
  std::string metric;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  std::string outcome;
  std::string reason;
  bool may_be_worse = false;  ///< See `Verdict::may_be_worse`. Not stored in records.
};

enum class Status { ok, failed, skipped };
const char* name_of(Status status);

struct Result {
  std::string name;
  Params params;
  Status status = Status::ok;
  std::string message;  ///< How it failed, or why it was skipped.
  std::vector<Metric> metrics;
  std::vector<DeviceResult> devices;
  std::vector<Warning> warnings;
  std::optional<CommandDetails> command;
  HeapOptional<Allocations> allocations;
  std::optional<Sampling> sampling;
  std::string version;  ///< Of the benchmark's code, where its tool has one.
  std::optional<JobDetails> job;
  std::vector<NamedTimeline> timelines;
  Why why;
  std::vector<Result> phases;  ///< Each phase is a named result, and may have phases itself.
  std::int64_t count = 1;      ///< How often a phase was entered.
  std::optional<PhaseTimeline> phase_timeline;
  std::optional<BaselineVerdict> baseline;

  const Figure& figure(std::string_view metric) const { return figure_in(metrics, metric); }

  /// An empty timeline if there is none of that name.
  const NamedTimeline& timeline(std::string_view wanted) const;
};

/// Adds a parameter that keeps the result out of the series of unprofiled runs, which are faster.
inline void mark_as_profiled(Result& result) { result.params["profiled"] = "why"; }

void warn_once(Result& result, const std::string& warning);

/// Flattens the phases, at any depth, into cases with names such as "train › step › backward".
std::vector<Result> cases_of_phases(const Result& result);

/// "sort n=1000"
std::string title_of(const Result& result);

/// Equal for results with the same name and parameters.
std::string case_key(const Result& result);
/// "n=1000 kind=fast"
std::string describe(const Params& params);

/// The lower-bound reason for a command that left its work to a daemon or a background process.
constexpr const char* work_outside_tree_reason =
    "the work goes on outside the command's processes, or after their end";
inline bool has_work_outside_tree(const Result& result) {
  return result.figure(metric::cpu_time).why_lower_bound() == work_outside_tree_reason;
}

/// Masks secrets in the name and parameters, so that rotating a token does not create a new case.
void redact_name_and_params(Result& result);

}  // namespace hiwater
