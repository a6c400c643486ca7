#pragma once

// A benchmark harness repeats each case for a set time, so its process takes as long however slow
// the code has become. Such a command must never pass on the process's own time.

#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// If `output` comes from a benchmark harness: why the process's time is meaningless, with a
/// remedy.
std::optional<std::string> why_time_is_meaningless(std::string_view output);

/// A named pipe that captures commands' output. It keeps only the start and the end, because a
/// command may print gigabytes.
class OutputCapture {
 public:
  explicit OutputCapture(const std::string& path);
  OutputCapture(const OutputCapture&) = delete;
  OutputCapture& operator=(const OutputCapture&) = delete;
  ~OutputCapture() { finish(); }

  /// Stops reading and returns the captured text. Call after the commands have ended.
  const std::string& finish();

 private:
  void read_until_finished();

  Descriptor pipe_;
  Descriptor finished_;
  std::string text_;
  std::thread reader_;
};

}  // namespace hiwater
