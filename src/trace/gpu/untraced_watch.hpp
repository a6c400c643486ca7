#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/system/ticker.hpp"
#include "probe/host/process.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {

/// Looks for a process of the command that has loaded a GPU runtime and not the tracer, as one does
/// that was started with an environment of its own. Nothing that it allocates is in the trace.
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
  /// False once it has gone.
  bool check(Watched& watched);

  pid_t keeper_;
  BirthWatch births_;
  std::map<pid_t, Watched> watched_;
  std::optional<std::string> untraced_;
  Ticker ticker_;  // Last, since its thread uses the others.
};

}  // namespace hiwater
