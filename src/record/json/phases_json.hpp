#pragma once

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "record/phases.hpp"

namespace hiwater {

/// Omits the spans that are too short to see in a chart of a run that lasts `seconds`.
void write_phase_timeline(json::Writer& out, const PhaseTimeline& timeline, double seconds);

PhaseTimeline read_phase_timeline(const json::Node& node);

}  // namespace hiwater
