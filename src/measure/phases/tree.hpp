#pragma once

#include "measure/phases/observations.hpp"
#include "record/result.hpp"

namespace hiwater {

/// Gives a result its phases and their timeline. It has all of its own figures by now.
void add_phases(Result& result, phases::PhaseTable& board, PhaseObservations seen,
                std::int64_t end_nanoseconds);

}  // namespace hiwater
