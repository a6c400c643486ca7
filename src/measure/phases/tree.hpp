#pragma once

#include "measure/phases/observations.hpp"
#include "record/result.hpp"

namespace hiwater {

/// Adds the phase tree and its timeline to `result`, which must have all its own metrics already.
void add_phases(Result& result, phases::PhaseTable& table, PhaseObservations observed,
                std::int64_t end_nanoseconds);

}  // namespace hiwater
