#pragma once

// A benchmark harness repeats each case for a set time, so its process takes as long however slow
// the code has become. Such a command must never pass on the process's own time.

#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// Why the time of a command that printed this says nothing, and what to do. Nothing if it does.
std::optional<std::string> why_its_time_says_nothing(std::string_view output);

/// A named pipe for commands to print into. It keeps only the start and the end of what comes,
/// since a command may print gigabytes.
class OutputSample {
 public:
  explicit OutputSample(const std::string& path);
  OutputSample(const OutputSample&) = delete;
  OutputSample& operator=(const OutputSample&) = delete;
  ~OutputSample() { finish(); }

  /// Once the commands have ended.
  const std::string& finish();

 private:
  void read_until_finished();

  Descriptor pipe_;
  Descriptor finished_;
  std::string text_;
  std::thread reader_;
};

}  // namespace hiwater
