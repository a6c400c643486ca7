#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/pairs.hpp"
#include "launch/launcher.hpp"
#include "ops/feedback.hpp"

namespace hiwater {

/// Rounds that run even past the time limit. Fewer rounds give no verdict on time.
constexpr std::size_t min_paired_rounds = 8;

/// Restricts a comparison to some metrics and cases. An empty string restricts nothing.
struct Focus {
  std::string metric;
  std::string case_pattern;
  std::string case_key;
  bool stops_at_worse = false;  ///< Stop as soon as one verdict is `worse`.
};

struct VersusOptions {
  /// Shell lines, of which the first is the base. Exactly one if revisions are compared.
  std::vector<std::string> commands;
  std::optional<std::string> prepare;  ///< Runs before every run, unmeasured.
  int warmups = 1;
  double time_limit_seconds = 10;
  std::optional<double> timeout_seconds;  ///< For each run.
  double threshold = default_threshold;
  std::string gpus;  ///< In the syntax of `choose_gpus`.
  Pairing pairing = Pairing::in_turns;
  std::optional<int> cores;  ///< How many rounds run at once, with `Pairing::together`.

  /// The commands are two builds of one benchmark program, to be compared case by case. The time
  /// limit then applies to each case.
  bool by_cases = false;
  bool explains = false;  ///< Profile each regression, to find the lines that caused it.
  Focus focus;

  /// BASE, BASE..NEW or BASE...NEW. There is then one command, which runs in a checkout of each.
  std::optional<std::string> revisions;
  std::optional<std::string> build;
  std::optional<std::string> keep_folder;  ///< Where to keep the checkouts for reuse.
};

struct VersusAnswer {
  Comparison comparison;  ///< Based on complete rounds only.
  std::optional<Interruption> interruption;
};

/// Runs the commands in paired rounds until the verdicts are decided or time is up. Throws if a
/// command fails. Creates a `Launcher`, so call it from a small, single-threaded process.
VersusAnswer compare_live(const VersusOptions& options, const Feedback& feedback);

}  // namespace hiwater
