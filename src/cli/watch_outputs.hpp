#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files/descriptor.hpp"
#include "record/devices/watch_frame.hpp"
#include "report/data/prometheus.hpp"
#include "term/screen.hpp"

namespace hiwater {

/// Sends the frames of `hiwater watch` to the live screen, the logs and the Prometheus file.
class WatchOutputs {
 public:
  struct Choice {
    std::optional<std::string> json_path;
    std::optional<std::string> csv_path;
    std::optional<std::string> prometheus_path;
    std::optional<double> peak_window_seconds;
    bool only_peaks = false;
  };

  explicit WatchOutputs(const Choice& choice);

  /// False once a reader has closed its pipe.
  bool show(WatchFrame frame);

  void redraw() const;

  /// Handles Ctrl-Z: restores the terminal, stops the process, and reopens the screen on resuming.
  void suspend();

  /// Restores the terminal, and prints the peaks. False if no frame ever came, or the last write of
  /// the Prometheus file failed.
  bool close(double seconds);

  /// The descriptor to poll for key presses, or -1.
  int keyboard() const { return screen_ ? screen_->keyboard() : -1; }

 private:
  struct Log {
    std::string path;
    Descriptor file;
    std::string (*lines_of)(const WatchFrame&);
    bool wants_every_frame = false;
  };

  void update_prometheus_file();

  std::vector<Log> logs_;
  std::optional<std::string> prometheus_path_;
  PrometheusText prometheus_;
  bool has_csv_ = false;
  bool prometheus_fails_ = false;
  std::optional<Screen> screen_;
  std::optional<WatchFrame> latest_;
};

}  // namespace hiwater
