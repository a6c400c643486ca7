#pragma once

#include <deque>
#include <map>
#include <string>

#include "record/devices/watch_frame.hpp"

namespace hiwater {

/// Renders the frames of `hiwater watch` in Prometheus's text exposition format. The writer of a
/// file cannot know when it is scraped, so each peak is the maximum over a trailing window. Any
/// scrape within that window sees it.
class PrometheusText {
 public:
  explicit PrometheusText(double window_seconds) : window_seconds_(window_seconds) {}

  /// Call this with every frame, or the window can miss a peak.
  std::string update_and_render(const WatchFrame& frame);

 private:
  struct PeakCandidate {
    double seconds;
    double bytes;
  };

  std::optional<double> recent_peak(const std::string& key, const Gauge& gauge,
                                    const WatchFrame& frame);

  double window_seconds_;
  // A monotonic queue for each gauge: every entry is older and higher than the next.
  std::map<std::string, std::deque<PeakCandidate>> candidates_;
};

}  // namespace hiwater
