#pragma once

// `hiwater leaks start` and `hiwater leaks check`: a before-and-after check of GPU memory in two
// separate commands. The first saves each device's used memory in a state file for the second.

#include <optional>
#include <string>

#include "hiwater/leaks.hpp"
#include "judge/limit.hpp"
#include "record/record.hpp"

namespace hiwater {

struct LeakStartOptions {
  std::string gpus;                       ///< In the syntax of `choose_gpus`.
  std::optional<std::string> state_path;  ///< In the project's folder by default.
};

/// Saves each device's used memory. If no GPU is available, returns the reason.
std::optional<Unavailable> start_leak_check(const LeakStartOptions& options);

struct LeakEndOptions {
  std::string name;
  LeakOptions criteria;
  std::optional<std::string> state_path;
  bool describes_setup = true;  ///< Whether the record names its machine and commit.
};

struct LeakEndAnswer {
  LeakReport report;
  LimitVerdict verdict;
  Record record;
};

LeakEndAnswer end_leak_check(const LeakEndOptions& options);

}  // namespace hiwater
