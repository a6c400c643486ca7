#pragma once

#include <string_view>

#include "term/terminal.hpp"

namespace hiwater {

/// A progress bar at the right edge of standard error, if that is a terminal. Drawing restores the
/// cursor, so the measured command's output is not disturbed.
class ProgressBar {
 public:
  explicit ProgressBar(int steps);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(int steps_done, std::string_view label);
  void clear();

 private:
  int steps_;
  double start_seconds_;
  bool shown_ = false;
};

}  // namespace hiwater
