#pragma once

#include "base/json/writer.hpp"
#include "record/result.hpp"

namespace hiwater {

/// Writes the JSON that page/why.js renders, or null for a result that was not profiled.
void write_why_data(json::Writer& out, const Why& why);

/// Writes the table that page/phases.js renders, or null for a result that has no phases.
void write_phase_data(json::Writer& out, const Result& result);

/// The lines and the flame graph of the GPU leaks, or null if there are none.
void write_leak_data(json::Writer& out, const Result& result);

}  // namespace hiwater
