#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "judge/gate.hpp"
#include "record/result.hpp"

namespace hiwater {

struct Limit {
  std::string metric;
  double most = 0;
};

/// The names of the metrics that can be limited there, in the catalogue's order.
std::vector<std::string> limitable_metrics(Limits place);

/// Reads "host_peak=2GiB", as a limit on a command. `where` starts the message of an `Error`.
Limit parse_limit(std::string_view text, std::string_view where = "limit");

struct LimitVerdict {
  enum class Outcome { kept, exceeded, unknown } outcome;
  std::string explanation;

  Gate gate() const;
};

/// Only a figure that the truth is no lower than can exceed a limit, and only one that it is no
/// higher than can keep it. Of several runs, the catalogue says which counts.
LimitVerdict judge_limit(const Limit& limit, const Result& result);

/// The one verdict on leaks, however they were found.
LimitVerdict judge_leak(const Figure& leaked_bytes, double tolerance_bytes);

/// The same on a result's `gpu_leaked`, told to the byte and by device.
LimitVerdict judge_leaks(const Result& result, double tolerance_bytes);

/// The same on its `host_leaked`.
LimitVerdict judge_host_leaks(const Result& result, double tolerance_bytes);

/// The same on its `gpu_piled_up`.
LimitVerdict judge_gpu_growth(const Result& result, double tolerance_bytes);

}  // namespace hiwater
