#pragma once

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
  double time_limit_seconds = 0;  ///< For all of them.
  double threshold = default_turns_threshold;
  /// Rounds of one call each, which were measured for their memory alone.
  std::vector<std::vector<Result>> weighings;
};

/// Times functions of this process in turns, until it is sure or out of time.
Comparison compare_bodies(const BodiesOptions& options);

}  // namespace hiwater
