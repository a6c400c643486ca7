#pragma once

// The keeper is a small process that is the command's parent for one run.
//
// It is a subreaper, so the command's orphans stay below it and `wait4` reports their CPU time and
// ru_maxrss. It times the command, so that slow sampling in hiwater cannot stretch the wall time.
// It also enforces the timeout, relays signals and holds the phase table open. If hiwater dies, the
// keeper and the command carry on.
//
//   Launcher sends   keeper answers
//   new_keeper       its pid, as /proc numbers it
//   start            CommandStart, and CommandEnd once the command has ended
//   relay, stop      nothing: it forwards a signal, or terminates the tree
//   leave            nothing: it exits
//
// Example: with a timeout of 10 s, the tree gets SIGTERM at 10 s, and SIGKILL from 11 s until it is
// empty, or until 16 s. If the command exits at 3 s but leaves a daemon, the wall time is 3 s, and
// CommandEnd comes at 3.5 s with `has_survivors` set.

#include <csignal>
#include <optional>

#include "base/text/units.hpp"
#include "launch/channel.hpp"
#include "launch/command_line.hpp"

namespace hiwater {

struct KeeperRequest {
  enum class Kind { new_keeper, start, relay, stop, leave } kind = Kind::leave;
  int signal = 0;
  pid_t sender = 0;
  std::size_t length = 0;   ///< For `new_keeper`: of the serialised command that follows.
  std::optional<int> core;  ///< For `start`: the core to pin the command to.
};

struct CommandStart {
  pid_t pid = 0;
  double monotonic_seconds = 0;
  int exec_errno = 0;
};

struct CommandEnd {
  int wait_status = 0;
  bool timed_out = false;
  bool was_stopped = false;    ///< By a `stop` request. `timed_out` is then set too.
  bool has_survivors = false;  ///< Some descendants are still running.
  double wall_seconds = 0;
  double straggling_seconds = 0;  ///< How long reaped descendants outlived the command.
  double reaped_cpu_seconds = 0;
  Bytes largest_process_bytes = 0;  ///< The highest ru_maxrss of any reaped process.
  Bytes address_space_limit = 0;    ///< `ulimit -v`, or 0 for none.
  Bytes data_limit = 0;             ///< `ulimit -d`.
};

/// The signals that reach the command through hiwater.
sigset_t relayed_signals();

/// The signal state when hiwater started, which the command must inherit.
struct SignalSetup {
  sigset_t mask;
  bool sigchld_ignored = false;
};

/// The keeper's main function. The relayed signals and SIGCHLD must be blocked.
void run_keeper(const CommandLine& command, const SignalSetup& original, const Channel& launcher);

}  // namespace hiwater
