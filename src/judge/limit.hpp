#pragma once

// Judges a result against absolute limits, such as `--limit host_peak=2GiB`, and leak tolerances.

#include <string>
#include <string_view>
#include <vector>

#include "judge/gate.hpp"
#include "record/result.hpp"

namespace hiwater {

struct Limit {
  std::string metric;
  double max_value = 0;
};

/// The names of the metrics that accept a limit in `place`, in the catalogue's order.
std::vector<std::string> limitable_metrics(Limits place);

/// Reads "host_peak=2GiB", as a limit on a command. `where` starts the message of an `Error`.
Limit parse_limit(std::string_view text, std::string_view where = "limit");

struct LimitVerdict {
  Gate outcome;
  std::string explanation;

  Gate gate() const { return outcome; }
};

/// Only an exact figure or a lower bound can exceed a limit, and only an exact figure or an upper
/// bound can keep it. The metric catalogue says whether the worst or the median run counts.
LimitVerdict judge_limit(const Limit& limit, const Result& result);

/// Judges leaked GPU memory, whether tracing or a before-and-after check measured it.
LimitVerdict judge_leak(const Figure& leaked_bytes, double tolerance_bytes);

/// Judges the result's `gpu_leaked`. The explanation gives the exact bytes, and each device's part.
LimitVerdict judge_leaks(const Result& result, double tolerance_bytes);

/// Whether the command was ended by SIGTERM or by `--timeout`.
bool was_ended_like_a_server(const Result& result);

/// Judges the result's `host_leaked`.
LimitVerdict judge_host_leaks(const Result& result, double tolerance_bytes);

/// Judges the result's `gpu_piled_up`: GPU memory that kept growing, even if freed at exit.
LimitVerdict judge_gpu_growth(const Result& result, double tolerance_bytes);

}  // namespace hiwater
