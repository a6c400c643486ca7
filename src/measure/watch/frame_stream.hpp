#pragma once

#include <memory>
#include <vector>

#include "base/system/ticker.hpp"
#include "measure/watch/watcher.hpp"

namespace hiwater {

/// Runs a watcher on a thread of its own, so that a stuck driver cannot freeze the screen.
/// Memory is read ten times a second whatever the interval, for the sake of the peaks.
class FrameStream {
 public:
  FrameStream(Watcher watcher, double interval_seconds);
  FrameStream(const FrameStream&) = delete;
  FrameStream& operator=(const FrameStream&) = delete;
  ~FrameStream() { ticker_.stop(0.5); }

  /// Readable when there are frames to take.
  int descriptor() const;

  /// One for each interval, each new peak and the end of the last tree, in order.
  std::vector<WatchFrame> take();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Ticker ticker_;
};

/// Whether there were trees to follow, and none is left.
bool all_trees_ended(const WatchFrame& frame);

}  // namespace hiwater
