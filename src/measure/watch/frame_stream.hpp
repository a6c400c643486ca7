#pragma once

#include <memory>
#include <vector>

#include "base/system/ticker.hpp"
#include "measure/watch/watcher.hpp"

namespace hiwater {

/// Runs a Watcher on its own thread, so that a stuck driver cannot freeze the screen. Memory is
/// read ten times a second whatever the interval, to catch peaks.
class FrameStream {
 public:
  FrameStream(Watcher watcher, double interval_seconds);
  FrameStream(const FrameStream&) = delete;
  FrameStream& operator=(const FrameStream&) = delete;
  ~FrameStream() { ticker_.stop(0.5); }

  /// An eventfd that is readable when there are frames to take.
  int descriptor() const;

  /// Returns the queued frames in order: one for each interval, each new peak and the last exit.
  std::vector<WatchFrame> take();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Ticker ticker_;
};

/// Whether there were trees to follow, and none is left.
bool all_trees_ended(const WatchFrame& frame);

}  // namespace hiwater
