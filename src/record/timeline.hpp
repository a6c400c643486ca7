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

/// Memory over time in a bounded number of points, however long the run. Time is cut into equal
/// spans, and each keeps its highest sample. When there are too many spans, their length doubles.
class Timeline {
 public:
  static constexpr std::size_t max_points = 256;

  Timeline() = default;
  explicit Timeline(std::size_t capacity) : capacity_(capacity) {}

  /// Points must come in order of time.
  void add(TimelinePoint point);

  const std::vector<TimelinePoint>& points() const { return points_; }

 private:
  void merge(TimelinePoint point);

  std::size_t capacity_ = max_points;
  double span_seconds_ = 0.001;
  std::vector<TimelinePoint> points_;
};

/// Makes a timeline agree with the reported peak. Inserts the peak if no sample reaches it, as when
/// it comes from `ru_maxrss` at exit. Clips higher samples, which counted a page twice because one
/// process had mapped it twice.
std::vector<TimelinePoint> with_peak(std::vector<TimelinePoint> points, TimelinePoint peak);

/// The memory that one process used at the time of a peak.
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
constexpr const char* allocator = "allocator";  ///< Live bytes of traced GPU allocations.
}  // namespace timeline

/// One kind of memory over the duration of a result, and the processes that used it.
struct NamedTimeline {
  std::string name;
  std::vector<TimelinePoint> points;
  std::vector<ProcessShare> at_peak;       ///< The largest first.
  std::vector<ProcessTimeline> processes;  ///< Only the largest few processes.
};

}  // namespace hiwater
