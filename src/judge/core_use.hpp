#pragma once

#include <optional>
#include <string>

#include "record/result.hpp"

namespace hiwater {

/// Why CPU time is no proxy for this run's wall time, such as "waits for 40% of its time". Nothing
/// if the run is CPU-bound on one core. The run must have had the machine to itself.
std::optional<std::string> why_not_single_core_bound(const Result& run);

}  // namespace hiwater
