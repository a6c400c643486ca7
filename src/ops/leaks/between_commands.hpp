#pragma once

// A leak check whose two ends are commands of their own, and pass the levels through a file.

#include <optional>
#include <string>

#include "hiwater/leaks.hpp"
#include "judge/limit.hpp"
#include "record/record.hpp"

namespace hiwater {

struct LeakStartOptions {
  std::string gpus;                       ///< As `choose_gpus` takes it.
  std::optional<std::string> state_path;  ///< In the project's folder by default.
};

/// Notes the devices' levels. Returns why there are none, if there are not.
std::optional<Unavailable> start_leak_check(const LeakStartOptions& options);

struct LeakEndOptions {
  std::string name;
  LeakOptions judging;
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
