#pragma once

// Runs commands in paired rounds. A *variant* is one of the commands being compared, and a *round*
// runs every variant once. A machine's speed wanders, but little within a round, so the ratio
// within each round is far steadier than the times. If A and B take 100 and 110 ms in one round,
// and 120 and 132 ms in a slower one, both rounds give the ratio 1.10.
//
// There are two ways to pair. *In turns*, the variants run one after another, in a new random order
// each round. *Together*, they start at once, pinned to one core, so that they meet the same CPU
// speed; only CPU time and host memory are then meaningful. Two variants together on 3 cores are 6
// processes at once, and give 3 rounds.
//
// A round is complete or discarded, and lists its results in the variants' order, whatever order
// they ran in. The statistics are left to `PairedRounds`. A process can have only one runner, as it
// owns the `Launcher`; `set_variants` reuses the runner for any number of comparisons.

#include <random>
#include <set>

#include "base/files/temporary_folder.hpp"
#include "measure/command_run.hpp"
#include "ops/run/repeated_input.hpp"
#include "ops/versus/versus.hpp"

namespace hiwater {

constexpr const char* shared_core_caveat =
    "they shared one core, so waiting, parallel speed-up and GPU work are not seen";

/// A command with its output discarded, run through a shell only if it needs one. `folder` is the
/// checkout to run in, or empty for the current folder.
CommandLine command_line_of(const std::string& typed, const std::string& folder = {});

struct Variant {
  std::string title;  ///< For messages.
  CommandLine command;
  std::string results_path;  ///< Where the command writes benchmark results, or empty.
  bool may_fail = false;     ///< If false, a failed run throws.
};

struct WrittenCases {
  std::vector<Result> cases;
  Source source;
  std::string read_error;  ///< Why the results file could not be parsed.
};

/// Reads a results file. Returns no cases if the file is missing, empty or marked as stale.
WrittenCases cases_written_to(const std::string& file);

class PairedRunner {
 public:
  using Round = std::vector<Result>;  ///< One result per variant, in the variants' order.

  PairedRunner(const VersusOptions& options, const Feedback& feedback, std::size_t max_variants);

  void set_variants(std::vector<Variant> variants);

  // The next three functions return no rounds if a signal interrupted them.

  /// One round in turns, whatever the options' pairing.
  std::vector<Round> round_in_turns();
  /// Uses the options' pairing: one round in turns, or one round together on each of `cores` cores.
  std::vector<Round> next_rounds(std::size_t cores = 1);
  /// One round with the options' pairing, under the profiler.
  std::vector<Round> profiled_round();

  /// The start and end of the first round's output. Captured only for plain commands run in turns.
  const std::string& first_output() const { return first_output_; }

  /// The benchmark cases that the variant wrote in its last run.
  const WrittenCases& written(std::size_t variant) const { return written_.at(variant); }

  /// Runs a command outside the rounds, such as a build, without sampling its memory.
  Result run_auxiliary(const CommandLine& command);
  void prepare_in(const std::string& folder);

  std::size_t max_cores() const { return max_cores_; }
  bool only_some_use_a_shell() const;
  std::optional<Interruption> interruption() { return launcher_.interruption(); }

  /// A temporary folder that is removed after the commands have ended, even on a signal.
  const TemporaryFolder& scratch();

 private:
  using RunPlanner = std::function<PlannedRun(const Variant&)>;

  /// Starts all `runs` at once. Throws if they consume piped input that later runs would need.
  std::vector<Result> measure(const std::vector<PlannedRun>& runs);
  PlannedRun plain_run(const Variant& variant, bool is_alone) const;
  std::vector<Round> run_in_turns(const RunPlanner& plan);
  std::vector<Round> run_together(const RunPlanner& plan, std::size_t cores);
  Result check_run(std::size_t position, Result result);

  const Feedback& feedback_;
  std::optional<std::string> prepare_;
  Pairing pairing_;
  bool captures_output_;
  std::string first_output_;
  std::vector<int> cores_;
  std::size_t max_cores_;
  std::optional<TemporaryFolder> scratch_;
  Launcher launcher_;
  RepeatedInput input_{std::vector<std::string>()};
  Reading<Gpus> gpus_ = Unavailable{};
  Collectors collectors_;

  std::vector<Variant> variants_;
  std::vector<WrittenCases> written_;
  bool ran_together_ = false;
  std::set<std::pair<std::string, std::string>> warned_;
  std::mt19937 random_{std::random_device()()};
};

}  // namespace hiwater
