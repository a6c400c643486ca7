#pragma once

#include <string>
#include <vector>

#include "base/text/units.hpp"

namespace hiwater {

struct TimelinePoint {
  double seconds = 0;
  Bytes bytes = 0;

  bool operator==(const TimelinePoint&) const = default;
};

/// Memory over time in a fixed number of points, however long the run. Time is cut into equal
/// spans, each of which keeps its highest sample; when they run out, they double in length.
class Timeline {
 public:
  static constexpr std::size_t most_points = 256;

  Timeline() = default;
  explicit Timeline(std::size_t room) : room_(room) {}

  /// Points must come in order of time.
  void add(TimelinePoint point);

  const std::vector<TimelinePoint>& points() const { return points_; }

 private:
  void merge(TimelinePoint point);

  std::size_t room_ = most_points;
  double span_seconds_ = 0.001;
  std::vector<TimelinePoint> points_;
};

/// The peak may rest on what the kernel told at the end, and so be higher than every sample. It may
/// be lower than some too, which counted a page that one process had mapped twice.
std::vector<TimelinePoint> with_peak(std::vector<TimelinePoint> points, TimelinePoint peak);

/// What one process held at the moment of a peak.
struct ProcessShare {
  int pid = 0;
  std::string name;
  Bytes bytes = 0;
};

struct ProcessTimeline {
  int pid = 0;
  std::string name;
  std::vector<TimelinePoint> points;
};

namespace timeline {
constexpr const char* host = "host";
constexpr const char* gpu = "gpu";
constexpr const char* allocator = "allocator";  ///< The live bytes on the GPUs, traced.
}  // namespace timeline

/// One kind of memory over a result's time, and who held it.
struct NamedTimeline {
  std::string name;
  std::vector<TimelinePoint> points;
  std::vector<ProcessShare> at_peak;       ///< The largest first.
  std::vector<ProcessTimeline> processes;  ///< Of the largest few.
};

}  // namespace hiwater
