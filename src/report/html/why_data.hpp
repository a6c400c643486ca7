#pragma once

#include "base/json/writer.hpp"
#include "record/result.hpp"

namespace hiwater {

/// What page/why.js draws, or null for a result that was not profiled.
void write_why_data(json::Writer& out, const Why& why);

/// The table of its phases, or null.
void write_phase_data(json::Writer& out, const Result& result);

}  // namespace hiwater
