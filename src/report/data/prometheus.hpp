#pragma once

#include <deque>
#include <map>
#include <string>

#include "record/devices/watch_frame.hpp"

namespace hiwater {

/// Frames as Prometheus's text format. A file cannot know when it is scraped, so each peak is that
/// of a trailing window, which every scrape within that time will see.
class PrometheusText {
 public:
  explicit PrometheusText(double window_seconds) : window_seconds_(window_seconds) {}

  /// It needs every frame.
  std::string after(const WatchFrame& frame);

 private:
  struct High {
    double seconds;
    double bytes;
  };

  std::optional<double> recent_peak(const std::string& key, const Gauge& gauge,
                                    const WatchFrame& frame);

  double window_seconds_;
  std::map<std::string, std::deque<High>> highs_;  // Each is older and higher than the next.
};

}  // namespace hiwater
