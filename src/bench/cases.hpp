#pragma once

// The registry of HIWATER_BENCH functions, their expansion into one case for each combination of
// axis values, and the running of one case.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/workloads.hpp"
#include "hiwater/bench.hpp"

namespace hiwater {

struct Axis {
  std::string name;
  std::vector<std::string> values;
};

using AxisPoint = std::pair<std::string, std::string>;  ///< An axis's name, and a value on it.

/// A registered function, and the options that were chained onto its `Case`.
struct detail::CaseSpec {
  std::string name;
  void (*function)(State&);
  bool optimised;  ///< It was compiled with optimisation.
  std::vector<Axis> axes;
  SamplingPlan plan;
  std::vector<Cache> cache_modes;
  std::optional<std::string> skipped;  ///< The reason.
  bool only = false;
  /// Registration runs before `main` and cannot throw, so the error fails the case when it runs.
  std::string option_error;
  std::optional<AxisPoint> baseline;

  /// `option_error`, or an error that shows only once all options are known. Empty if valid.
  std::string validation_error() const;
};

/// A function with one value for each of its axes, and one cache mode.
struct PlannedCase {
  const detail::CaseSpec* spec;
  std::vector<AxisPoint> point;
  Cache cache;

  /// "sort n=1000 cache=cold"
  std::string title() const;
};

/// The Cartesian product of each registered function's axes, with the last axis changing fastest.
/// `replaced` overrides the values of axes (`--axis`), but a baseline's value is kept. Throws if no
/// function has an axis that `replaced` names.
std::vector<PlannedCase> plan_cases(const std::vector<Axis>& replaced);

/// Groups the indices of the cases that are timed together. A group is a baseline followed by the
/// cases that are compared with it, or else a single case.
std::vector<std::vector<std::size_t>> group_by_baseline(const std::vector<PlannedCase>& cases);

/// Settings from the command line, which apply to every case.
struct CaseSettings {
  std::optional<double> time_limit_seconds;
  std::optional<int> device;
  bool with_cpu_time = false;
};

/// The callback through which `State::run` has its body timed.
using BodyTimer = std::function<Result(const Body&, const Stream*, const SamplingPlan&)>;

/// Calls the case's function. Any exception from it becomes a failed result.
Result run_case(const PlannedCase& planned, const CaseSettings& settings, const BodyTimer& timer);

}  // namespace hiwater
