#pragma once

// Detects a framework that reserves most of a GPU at start-up, which hides its real need.

#include <optional>
#include <vector>

#include "record/timeline.hpp"

namespace hiwater {

/// The largest rise between two polls, if it makes up nearly all of the peak.
std::optional<Bytes> single_step_to_peak(const std::vector<TimelinePoint>& timeline);

/// Whether such a step is what JAX (75%) or TensorFlow (nearly all) takes of a device at the start.
bool is_preallocation(Bytes step, Bytes device_size);

}  // namespace hiwater
