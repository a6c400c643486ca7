#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "launch/keeper.hpp"
#include "record/result.hpp"

namespace hiwater {

/// The outcome of one run, as reported by the keeper (the command's parent process).
struct FinishedRun {
  const CommandLine& command;
  CommandStart start;
  CommandEnd end;
};

/// Gathers one kind of metric from a command, for any number of runs. For each run, the member
/// functions are called in the order of their declaration.
class Collector {
 public:
  virtual ~Collector() = default;

  /// Called before the command starts, so it may be slow. The command will be a child of `keeper`.
  virtual void prepare(pid_t /*keeper*/) {}

  /// The command is running.
  virtual void start(const CommandStart& /*start*/) {}

  /// The command has ended. Every collector stops before any reports.
  virtual void stop() {}

  virtual void report(const FinishedRun& run, Result& result) = 0;
};

/// A result lists its metrics in the order of the collectors.
using Collectors = std::vector<std::shared_ptr<Collector>>;

}  // namespace hiwater
