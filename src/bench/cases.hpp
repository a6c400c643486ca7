#pragma once

#include <deque>
#include <map>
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

struct detail::CaseSpec {
  std::string name;
  void (*function)(State&);
  bool optimised;
  std::vector<Axis> axes;
  SamplingPlan plan;
  std::vector<Cache> modes;
  std::optional<std::string> skipped;
  bool only = false;
  std::string
      mistake;  ///< In the options. It cannot be thrown before `main`, so it fails the case.
};

/// In the order of registration.
std::deque<detail::CaseSpec>& registered_cases();

/// One point on a function's axes.
struct PlannedCase {
  const detail::CaseSpec* spec;
  std::vector<std::pair<std::string, std::string>> point;
  Cache cache;

  /// "sort n=1000 cache=cold"
  std::string title() const;
};

/// The product of each function's axes, with the last axis changing fastest. `replaced` gives some
/// axes other values, and throws if no case has such an axis.
std::vector<PlannedCase> plan_cases(const std::deque<detail::CaseSpec>& specs,
                                    const std::vector<Axis>& replaced);

struct CaseSettings {
  std::optional<double> time_limit_seconds;
  std::optional<int> device;
};

/// Whatever the case throws becomes a failed result.
Result run_case(const PlannedCase& planned, const CaseSettings& settings);

}  // namespace hiwater
