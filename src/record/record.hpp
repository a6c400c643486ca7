#pragma once

// The one form that every measurement takes. All figures are in base units.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "hiwater/reading.hpp"
#include "record/allocations.hpp"
#include "record/job.hpp"
#include "record/params.hpp"
#include "record/timeline.hpp"

namespace hiwater {

namespace metric {
constexpr const char* time = "time";
constexpr const char* cpu_time = "cpu_time";
constexpr const char* host_peak = "host_peak";
constexpr const char* gpu_peak = "gpu_peak";
constexpr const char* gpu_util = "gpu_util";
constexpr const char* gpu_util_peak = "gpu_util_peak";
constexpr const char* gpu_energy = "gpu_energy";
constexpr const char* gpu_allocated = "gpu_allocated";
constexpr const char* gpu_leaked = "gpu_leaked";
constexpr const char* host_growth = "host_growth";
constexpr const char* gpu_growth = "gpu_growth";
constexpr const char* gpu_time = "gpu_time";
constexpr const char* launch_time = "launch_time";
constexpr const char* gpu_clock = "gpu_clock";
constexpr const char* items_per_second = "items_per_second";
constexpr const char* bytes_per_second = "bytes_per_second";
}  // namespace metric

/// Whose use a figure describes.
namespace scope {
constexpr const char* process = "process";  ///< The measured processes alone.
constexpr const char* device = "device";    ///< Whole devices, so possibly others' use too.
}  // namespace scope

struct Metric {
  std::string name;
  std::string unit;
  Reading<double> value = Unavailable{};  ///< The median of `samples`, where there are any.
  std::string scope;
  std::string method;
  std::string incomplete;  ///< Why the truth may be higher than `value`; empty if it is whole.
  std::vector<double> samples;
  bool higher_is_better = false;
  /// What a foreign file says in place of samples: "mean", "stddev", "q1", "count" and the like.
  std::map<std::string, double> statistics;
  std::string upper_bound;  ///< Why the truth may be lower than `value`.
};

/// Adds the figures of another run of the same thing. A metric with no samples counts as one.
void pool_metric(Metric& into, const Metric& more);

/// Null when there is none of that name.
const Metric* find_metric(const std::vector<Metric>& metrics, std::string_view name);

/// What one process held at the moment of a peak.
struct ProcessShare {
  int pid = 0;
  std::string name;
  Bytes bytes = 0;
};

struct ProcessTimeline {
  int pid = 0;
  std::string name;
  std::vector<TimelinePoint> points;
};

struct DeviceResult {
  std::string vendor;
  int index = 0;
  std::string uuid;
  std::string name;
  std::vector<Metric> metrics;
  std::vector<TimelinePoint> timeline;
};

/// "nvidia:0", and for a slice of it "nvidia:0 MIG-1a2b". For any type that identifies a device.
template <class Identified>
std::string label_of(const Identified& device) {
  const std::string label = device.vendor + ":" + std::to_string(device.index);
  return device.uuid.starts_with("MIG-") ? label + " " + device.uuid.substr(0, 8) : label;
}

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
  std::vector<ProcessShare> host_processes;
  std::vector<ProcessShare> gpu_processes;
  std::vector<TimelinePoint> host_timeline;
  std::vector<TimelinePoint> gpu_timeline;
  std::vector<ProcessTimeline> process_timelines;  ///< Host memory of the largest few.
  double start_unix_time = 0;                      ///< Of the last run. It is not stored.
};

/// How the harness came by a result.
struct Sampling {
  std::string stopped;  ///< "settled", "time limit" or "count".
  std::int64_t iterations = 0;
  int throttled = 0;                ///< Samples.
  std::optional<double> precision;  ///< Half of the median's 95% interval, as a share of it.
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
  std::vector<std::string> warnings;
  std::optional<CommandDetails> command;
  std::optional<Allocations> allocations;
  std::optional<Sampling> sampling;
  std::string version;  ///< Of the benchmark's code, where its tool has one.
  std::optional<JobDetails> job;
};

/// "sort n=1000"
std::string title_of(const Result& result);

/// Equal for results of one name and the same parameters.
std::string case_key(const Result& result);

/// Empty text and absent numbers are unknown.
struct Machine {
  std::string name;
  std::string os;
  std::string kernel;
  std::string arch;
  std::string cpu;
  std::optional<int> cpu_count;
  std::optional<Bytes> memory;
  std::vector<std::string> gpus;
  std::string gpu_driver;
};

struct Commit {
  std::string hash;
  std::optional<double> unix_time;
  std::string branch;
  std::string remote;  ///< Without credentials.
  bool dirty = false;
};

/// Whether both are the same commit, or none, and alike in having changes or not.
bool is_same_code(const std::optional<Commit>& a, const std::optional<Commit>& b);

struct Record {
  std::optional<double> started_unix_time;
  Machine machine;
  std::optional<Commit> commit;
  std::vector<Result> results;
  Params environment;           ///< Python's version, packages and the like.
  std::string source;           ///< The format that it was imported from, or empty.
  bool says_no_commit = false;  ///< Its file says that there was none, so none may be filled in.
  std::optional<Rank> rank;
};

/// "n=1000 kind=fast"
std::string describe(const Params& params);

/// "node7 python=3.12"
std::string place_of(const Machine& machine, const Params& environment);

/// The kinds of device that a result ran on.
std::string devices_of(const Record& record, const Result& result);

/// Equal for records whose machine and environment make their figures comparable. An update of the
/// system or a driver does not count: what it changes is worth seeing.
std::string setup_key(const Record& record);

}  // namespace hiwater
