#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/system/ticker.hpp"
#include "probe/host/process.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {

/// Watches for a process of the command that has loaded a GPU runtime but not the tracer, as
/// happens when its parent replaces the environment. That process's allocations are missing from
/// the trace.
class UntracedWatch {
 public:
  explicit UntracedWatch(pid_t keeper);

  /// Ends the watch, and gives the name of the first such process.
  std::optional<std::string> stop();

 private:
  struct Watched {
    Process process;
    ProcessState state;
    bool has_tracer = false;
  };

  double tick();
  /// False once the process has ended.
  bool check(Watched& watched);

  pid_t keeper_;
  NewProcessWatch births_;
  std::map<pid_t, Watched> watched_;
  std::optional<std::string> untraced_;
  Ticker ticker_;  // Declared last, since its thread uses the other members.
};

}  // namespace hiwater
