#pragma once

#include <functional>
#include <string>

namespace hiwater {

struct Progress {
  int done = 0;
  int total = 0;
  std::string label;
};

/// Callbacks through which an operation reports while it works. Operations never print.
struct Feedback {
  std::function<void(const Progress&)> progress = [](const Progress&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Receives a one-line status message for each step of a long search.
  std::function<void(const std::string&)> tell = [](const std::string&) {};
};

}  // namespace hiwater
