#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/workloads.hpp"
#include "judge/pairs.hpp"

namespace hiwater {

struct BodiesOptions {
  std::vector<std::string> names;  ///< The first is the base.
  std::vector<Body> bodies;
  std::optional<Stream> stream;
  double time_limit_seconds = 0;  ///< For all the functions together.
  double threshold = default_function_threshold;
  double seconds_spent = 0;  ///< Of that limit, by the caller.
  /// For each function: calls it once, and returns the memory that the call took.
  std::vector<std::function<Result()>> memory_measurements;
};

/// Times functions of this process in turns, until the verdicts are decided or time is up.
Comparison compare_bodies(const BodiesOptions& options);

}  // namespace hiwater
