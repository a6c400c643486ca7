#pragma once

// The host's part of a leak check within one process. It reads the process's memory before and
// after a block, or between the calls of a function, and leaves out what imports have added
// meanwhile.

#include <functional>
#include <optional>
#include <vector>

#include "hiwater/leaks.hpp"
#include "measure/leaks/host_level.hpp"

namespace hiwater {

class HostLeakCheck {
 public:
  /// `object_bytes` may be null. See `HostLevel::in_objects`.
  HostLeakCheck(Bytes tolerance, std::function<Bytes()> object_bytes)
      : tolerance_(tolerance), object_bytes_(std::move(object_bytes)) {}

  void start();

  /// Notes the level after that many calls of a function.
  void after_calls(int calls);

  /// What is allocated between the two does not count.
  void begin_import() { before_import_ = read(); }
  void end_import();

  /// Compares the level now with that at the start.
  LeakReport judge_block();

  /// Judges whether the levels kept growing from call to call.
  LeakReport judge_calls() const;

 private:
  std::optional<HostLevel> read();

  Bytes tolerance_;
  std::function<Bytes()> object_bytes_;
  std::vector<std::pair<int, HostLevel>> levels_;  // By the number of calls.
  std::optional<HostLevel> before_import_;
  HostLevel imported_;
  std::optional<Unavailable> failure_;
};

}  // namespace hiwater
