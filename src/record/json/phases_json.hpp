#pragma once

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "record/phases.hpp"

namespace hiwater {

/// With only the spans that a chart of `seconds` could show.
void write_phase_timeline(json::Writer& out, const PhaseTimeline& timeline, double seconds);

PhaseTimeline read_phase_timeline(const json::Node& node);

}  // namespace hiwater
