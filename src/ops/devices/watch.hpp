#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "measure/watch/frame_stream.hpp"

namespace hiwater {

struct WatchOptions {
  std::string gpus = "all";  ///< As `choose_gpus` takes it.
  std::vector<pid_t> pids;   ///< Each is followed with its descendants.
  double interval_seconds = 1;
  std::optional<int> intervals;
  double duration_seconds = 1e9;
};

/// Follows devices and running processes. Its caller waits on `descriptor`, beside whatever else.
class Watch {
 public:
  explicit Watch(WatchOptions options);

  /// Why there is nothing to watch, if there is not.
  const std::optional<Unavailable>& why_idle() const { return why_idle_; }

  void start();

  /// Readable when there are frames to take.
  int descriptor() const { return stream_->descriptor(); }
  /// None comes after the one that ends the watch.
  std::vector<WatchFrame> take();

  double seconds() const;
  double seconds_left() const { return options_.duration_seconds - seconds(); }
  bool is_over() const { return has_ended_ || seconds_left() <= 0; }

 private:
  WatchOptions options_;
  std::optional<Unavailable> why_idle_;
  std::optional<Watcher> watcher_;
  std::optional<FrameStream> stream_;
  double start_seconds_ = 0;
  bool has_ended_ = false;
};

}  // namespace hiwater
