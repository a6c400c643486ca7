#include "record/timeline.hpp"

#include <cmath>
#include <utility>

namespace hiwater {

void Timeline::add(TimelinePoint point) {
  merge(point);
  while (points_.size() > room_) {
    span_seconds_ *= 2;
    for (const TimelinePoint& kept : std::exchange(points_, {})) merge(kept);
  }
}

void Timeline::merge(TimelinePoint point) {
  const auto span_of = [&](TimelinePoint p) { return std::floor(p.seconds / span_seconds_); };
  if (points_.empty() || span_of(points_.back()) != span_of(point)) {
    points_.push_back(point);
  } else if (point.bytes > points_.back().bytes) {
    points_.back() = point;
  }
}

}  // namespace hiwater
