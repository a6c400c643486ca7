#pragma once

#include <string>
#include <string_view>

#include "record/record.hpp"

namespace hiwater {

struct Limit {
  std::string metric;
  std::string unit;
  double most = 0;
};

/// Reads "host_peak=2GiB".
Limit parse_limit(std::string_view text);

struct LimitVerdict {
  enum class Outcome { kept, exceeded, unknown } outcome;
  std::string explanation;
};

/// Memory is judged by the worst run, since one is enough to run out. The rest is judged by the
/// median, since one slow run is noise.
LimitVerdict judge_limit(const Limit& limit, const Result& result);

/// A limit on `gpu_leaked`, in the words of a leak check.
LimitVerdict judge_leaks(const Result& result, double tolerance_bytes);

}  // namespace hiwater
