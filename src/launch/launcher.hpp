#pragma once

#include <utility>
#include <vector>

#include "launch/keeper.hpp"

namespace hiwater {

/// A signal that asked hiwater, and through it the command, to end.
struct Interruption {
  int signal = 0;
  bool from_terminal = false;
};

/// Re-raises SIGINT after Ctrl-C: a shell leaves its loop only if the program died of the signal.
void die_if_ctrl_c(const Interruption& interruption);

/// Runs commands, each run under a fresh keeper (see keeper.hpp). A lane runs one command at a
/// time, and lanes run concurrently.
///
/// A child inherits its parent's RSS as its `ru_maxrss`, so keepers come from a fork server that
/// the constructor starts. Construct the Launcher early: before threads start and drivers load.
/// From then on the relayed signals are blocked in this thread, and go to the command.
class Launcher {
 public:
  explicit Launcher(std::size_t lanes = 1);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  /// Returns the keeper's pid. The run's processes stay below it until the lane's next keeper.
  pid_t new_keeper(std::size_t lane, const CommandLine& command);

  CommandStart start(std::size_t lane, std::optional<int> core);

  /// Kills every process of the run. Any thread may call it, from `start` until the next keeper.
  void kill(std::size_t lane) const;

  /// Waits for any running command to end, and returns its lane and outcome.
  std::pair<std::size_t, CommandEnd> wait();

  /// The last interruption received, during a run or between runs.
  std::optional<Interruption> interruption();

 private:
  struct Lane {
    Channel keeper;
    pid_t fork_server = 0;
    bool has_keeper = false;
    bool is_running = false;
    bool stop_on_interrupt = false;

    template <class Message>
    Message receive() const;
  };

  void add_lane();
  void read_signals(bool relay);

  SignalSetup original_{};
  Descriptor signals_;
  std::vector<Lane> lanes_;
  std::optional<Interruption> interruption_;
};

}  // namespace hiwater
