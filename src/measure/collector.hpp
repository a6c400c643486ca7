#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "launch/keeper.hpp"
#include "record/result.hpp"

namespace hiwater {

/// How one run of a command went, as far as its keeper knows.
struct FinishedRun {
  const CommandLine& command;
  CommandStart start;
  CommandEnd end;
};

/// Gathers one kind of figure from a command, for any number of runs. For each run its functions
/// are called in this order.
class Collector {
 public:
  virtual ~Collector() = default;

  /// Before the command starts, so it may take its time. The command will run below `keeper`.
  virtual void prepare(pid_t /*keeper*/) {}

  /// The command is running.
  virtual void start(const CommandStart& /*start*/) {}

  /// The command has ended. Every collector stops before any reports.
  virtual void stop() {}

  virtual void report(const FinishedRun& run, Result& result) = 0;
};

/// Their metrics come in this order.
using Collectors = std::vector<std::shared_ptr<Collector>>;

}  // namespace hiwater
