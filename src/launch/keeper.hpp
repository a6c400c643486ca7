#pragma once

// The keeper is the small process that is the command's parent for one run. It adopts the
// command's orphans, holds the stopwatch and the time limit, and passes signals on.

#include <csignal>
#include <optional>

#include "base/text/units.hpp"
#include "launch/channel.hpp"
#include "launch/command_line.hpp"

namespace hiwater {

struct KeeperOrder {
  enum class Kind { new_keeper, start, relay, stop, leave } kind = Kind::leave;
  int signal = 0;
  pid_t sender = 0;
  std::size_t length = 0;   ///< Of a new keeper's packed command, which follows.
  std::optional<int> core;  ///< The only one that a command which is started may run on.
};

struct CommandStart {
  pid_t pid = 0;
  double monotonic_seconds = 0;
  int exec_errno = 0;
};

struct CommandEnd {
  int wait_status = 0;
  bool timed_out = false;
  bool was_stopped = false;    ///< On an order, in the way of a time-out, which is then set too.
  bool has_survivors = false;  ///< Descendants that still run.
  double wall_seconds = 0;
  double straggling_seconds = 0;  ///< For how long descendants were seen to outlive it.
  double reaped_cpu_seconds = 0;
  Bytes largest_process_bytes = 0;
  Bytes address_space_limit = 0;  ///< `ulimit -v`, or 0 for none.
  Bytes data_limit = 0;           ///< `ulimit -d`.
};

/// The signals that reach the command through hiwater.
sigset_t relayed_signals();

/// How signals stood when hiwater started, which is how the command must find them.
struct SignalSetup {
  sigset_t mask;
  bool children_ignored = false;
};

/// Sends its pid as /proc has it; on `start`, a `CommandStart` and in the end a `CommandEnd`;
/// returns on `leave`. The relayed signals and SIGCHLD must be blocked.
void keep_one_run(const CommandLine& command, const SignalSetup& original, const Channel& observer);

}  // namespace hiwater
