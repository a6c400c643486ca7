#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/pairs.hpp"
#include "launch/launcher.hpp"
#include "ops/feedback.hpp"

namespace hiwater {

/// What part of an answer is wanted. Empty texts narrow nothing.
struct Focus {
  std::string metric;
  std::string case_pattern;
  std::string case_key;
  bool stops_at_worse = false;  ///< One such verdict is enough.
};

struct VersusOptions {
  std::vector<std::string> commands;   ///< As a shell would take them. The first is the base.
  std::optional<std::string> prepare;  ///< Runs before every run, unmeasured.
  int warmups = 1;
  double time_limit_seconds = 10;
  std::size_t least_rounds = 8;  ///< The time limit waits for these. Fewer give no verdict on time.
  std::optional<double> timeout_seconds;  ///< Of one run.
  double threshold = default_threshold;
  std::string gpus;  ///< As `choose_gpus` takes it.
  Pairing pairing = Pairing::in_turns;
  std::optional<int> cores;  ///< How many rounds run at once, if the commands run together.

  /// They are two builds of one benchmark program, and take turns at each case. The time limit is
  /// then each case's.
  bool by_cases = false;
  bool explains = false;  ///< What is worse is profiled, for its causes.
  Focus focus;

  /// BASE, BASE..NEW or BASE...NEW. There is then one command, which runs in a checkout of each.
  std::optional<std::string> revisions;
  std::optional<std::string> build;
  std::optional<std::string> keep_folder;  ///< For the checkouts, which are then used again.
};

struct VersusAnswer {
  Comparison comparison;  ///< Of the rounds that were whole.
  std::optional<Interruption> interruption;
};

/// Runs commands in rounds until it is sure, or out of time. It throws if one of them fails.
/// It makes a `Launcher`, so it belongs in a small process with no threads.
VersusAnswer compare_live(const VersusOptions& options, const Feedback& feedback);

}  // namespace hiwater
