#pragma once

#include <algorithm>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// Keeps timelines for the few processes with the highest peaks. A process that displaces another
/// has a timeline only from then on.
class LargestProcesses {
 public:
  void add(double seconds, const ProcessShare& process) {
    auto line = std::find_if(lines_.begin(), lines_.end(),
                             [&](const Line& known) { return known.peak.pid == process.pid; });
    if (line == lines_.end() && lines_.size() < max_processes) line = lines_.emplace(lines_.end());
    if (line == lines_.end()) {
      line = std::min_element(lines_.begin(), lines_.end(), is_lower);
      if (line->peak.bytes >= process.bytes) return;
      *line = {};
    }
    line->peak = {process.pid, process.name, std::max(line->peak.bytes, process.bytes)};
    line->timeline.add({seconds, process.bytes});
  }

  /// The highest first.
  std::vector<ProcessTimeline> timelines() {
    std::sort(lines_.rbegin(), lines_.rend(), is_lower);
    std::vector<ProcessTimeline> all;
    all.reserve(lines_.size());
    for (const Line& line : lines_)
      all.push_back({line.peak.pid, line.peak.name, line.timeline.points()});
    return all;
  }

 private:
  static constexpr std::size_t max_processes = 6;

  struct Line {
    ProcessShare peak;
    Timeline timeline{Timeline::max_points / 4};
  };
  static bool is_lower(const Line& a, const Line& b) { return a.peak.bytes < b.peak.bytes; }

  std::vector<Line> lines_;
};

}  // namespace hiwater
