#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "measure/watch/frame_stream.hpp"

namespace hiwater {

struct WatchOptions {
  std::string gpus = "all";  ///< In the syntax of `choose_gpus`.
  std::vector<pid_t> pids;   ///< Each process is watched with its descendants.
  double interval_seconds = 1;
  std::optional<int>
      intervals;  ///< Stop after this many periodic samples. The first comes at once.
  double duration_seconds = 1e9;  ///< In effect, no limit.
};

/// `hiwater watch`: samples GPUs and running processes. The caller polls `descriptor` for frames.
/// A frame is one sample. One comes for each interval, each new peak and the last exit.
class Watch {
 public:
  explicit Watch(WatchOptions options);

  /// Set if there is neither a GPU nor a process to watch.
  const std::optional<Unavailable>& why_nothing_to_watch() const { return why_nothing_to_watch_; }

  void start();

  /// Readable when there are frames to take.
  int descriptor() const { return stream_->descriptor(); }
  /// Returns the pending frames. Frames after the one that ends the watch are dropped.
  std::vector<WatchFrame> take();

  double seconds() const;
  double seconds_left() const { return options_.duration_seconds - seconds(); }
  bool is_over() const { return has_ended_ || seconds_left() <= 0; }

 private:
  WatchOptions options_;
  std::optional<Unavailable> why_nothing_to_watch_;
  std::optional<Watcher> watcher_;
  std::optional<FrameStream> stream_;
  double start_seconds_ = 0;
  bool has_ended_ = false;
};

}  // namespace hiwater
