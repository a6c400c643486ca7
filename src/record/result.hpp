#pragma once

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
  Warning(const char* sentence) : text(sentence), kind(text) {}
  Warning(std::string sentence) : text(std::move(sentence)), kind(text) {}
  Warning(const std::string& what, const std::string& particulars)
      : text(what + ": " + particulars), kind(what) {}

  std::string text;
  std::string kind;  ///< Of several runs' warnings, one of each kind is kept.
};

struct RunCounts {
  int succeeded = 0;
  int failed = 0;
  int timed_out = 0;

  int total() const { return succeeded + failed + timed_out; }
};

/// What a result has when it comes from running a command.
struct CommandDetails {
  std::vector<std::string> arguments;
  int exit_status = 0;
  RunCounts runs;
  /// The most of its time that it can have spent waiting for a core. 0 on a machine that was not
  /// busy.
  double core_wait_seconds = 0;
  // These are not stored.
  bool was_stopped = false;    ///< By hiwater, at a limit.
  bool has_started = true;     ///< If not, it could not be executed.
  double start_unix_time = 0;  ///< Of the last run.
};

/// Why the harness stopped sampling, as records spell it.
namespace stopped {
constexpr const char* settled = "settled";
constexpr const char* time_limit = "time limit";
constexpr const char* count = "count";
}  // namespace stopped

/// How the harness came by a result.
struct Sampling {
  std::string stopped;
  std::int64_t iterations = 0;
  int throttled = 0;  ///< Samples.
  /// Half of the median's interval, as a share of it. It allows for the machine's drift.
  std::optional<double> precision;
  bool is_limited_by_drift = false;  ///< More samples would not narrow it.
};

/// How a case did against its baseline, with which it was timed in turns.
struct BaselineVerdict {
  std::string axis;
  std::string value;  ///< The baseline's, on that axis.
  std::string metric;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  std::string outcome;
  std::string reason;
  bool may_be_worse = false;  ///< As in a verdict. It is not stored.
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
  std::optional<Allocations> allocations;
  std::optional<Sampling> sampling;
  std::string version;  ///< Of the benchmark's code, where its tool has one.
  std::optional<JobDetails> job;
  std::vector<NamedTimeline> timelines;
  Why why;
  std::vector<Result> phases;  ///< Its parts, each under a name of its own.
  std::int64_t count = 1;      ///< How often a phase was entered.
  std::optional<PhaseTimeline> phase_timeline;
  std::optional<BaselineVerdict> baseline;

  const Figure& figure(std::string_view metric) const { return figure_in(metrics, metric); }

  /// An empty one if there is none of that name.
  const NamedTimeline& timeline(std::string_view wanted) const;
};

/// Gives it a parameter that keeps it out of the series of plain runs, as profiling takes time.
inline void mark_as_profiled(Result& result) { result.params["profiled"] = "why"; }

void warn_once(Result& result, const std::string& warning);

/// Each of its phases, at any depth, as a case of its own: "train › step › backward".
std::vector<Result> cases_of_phases(const Result& result);

/// "sort n=1000"
std::string title_of(const Result& result);

/// Equal for results of one name and the same parameters.
std::string case_key(const Result& result);
/// "n=1000 kind=fast"
std::string describe(const Params& params);

/// Why the figures of a command are lower bounds, if it left its work to a daemon or the
/// background.
constexpr const char* work_elsewhere =
    "the work goes on outside the command's processes, or after their end";
inline bool has_work_elsewhere(const Result& result) {
  return result.figure(metric::cpu_time).why_lower_bound() == work_elsewhere;
}

/// Masks the secrets in its name and parameters, so that it stays one case when a token is
/// replaced.
void redact_identity(Result& result);

}  // namespace hiwater
