#include "record/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hiwater {

void Timeline::add(TimelinePoint point) {
  merge(point);
  while (points_.size() > capacity_) {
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

std::vector<TimelinePoint> with_peak(std::vector<TimelinePoint> points, TimelinePoint peak) {
  for (TimelinePoint& point : points) point.bytes = std::min(point.bytes, peak.bytes);
  const auto reaches = [&](const TimelinePoint& point) { return point.bytes >= peak.bytes; };
  if (std::any_of(points.begin(), points.end(), reaches)) return points;
  const auto is_later = [&](const TimelinePoint& point) { return point.seconds > peak.seconds; };
  points.insert(std::find_if(points.begin(), points.end(), is_later), peak);
  return points;
}

}  // namespace hiwater
