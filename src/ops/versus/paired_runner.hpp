#pragma once

#include <random>
#include <set>

#include "base/files/temporary_folder.hpp"
#include "measure/command_run.hpp"
#include "ops/versus/versus.hpp"

namespace hiwater {

constexpr const char* what_one_core_hides =
    "they shared one core, so waiting, parallel speed-up and GPU work are not seen";

/// It is silent, and has a shell only if it needs one. `folder` is a checkout's, or nothing.
CommandLine command_line_of(const std::string& typed, const std::string& folder = {});

struct Variant {
  std::string title;  ///< For messages.
  CommandLine command;
  std::string results;    ///< The file in which it leaves cases of its own, if it does.
  bool may_fail = false;  ///< If not, that throws.
};

struct WrittenCases {
  std::vector<Result> cases;
  Source source;
  std::string trouble;  ///< Why its file could not be read.
};

/// None if the file is missing or empty.
WrittenCases cases_written_to(const std::string& file);

/// Runs commands against each other. A process can have only one, which serves any number of
/// matches.
class PairedRunner {
 public:
  using Round = std::vector<Result>;  ///< A result for each variant, in their order.

  PairedRunner(const VersusOptions& options, const Feedback& feedback, std::size_t most_variants);

  /// Whom the rounds from now on are of.
  void enter(std::vector<Variant> variants);

  // These give no round if a signal came.

  /// Each by itself, in random order.
  std::vector<Round> in_turns();
  /// In the options' way. Together, that is a round on each of so many cores.
  std::vector<Round> play(std::size_t cores = 1);
  /// The same under the profiler.
  std::vector<Round> profiled();

  /// The start and the end of what plain commands printed in their first round in turns.
  const std::string& first_output() const { return first_output_; }

  /// What that variant left in its last run.
  const WrittenCases& written(std::size_t variant) const { return written_.at(variant); }

  /// For a build, say. Nothing is sampled.
  Result run_aside(const CommandLine& command);
  void prepare_in(const std::string& folder);

  std::size_t most_cores() const { return most_cores_; }
  bool only_some_need_a_shell() const;
  std::optional<Interruption> stop() { return launcher_.interruption(); }

  /// It goes when the commands have, even after a signal.
  const TemporaryFolder& scratch();

 private:
  using Plan = std::function<PlannedRun(const Variant&)>;

  /// Runs them at the same time. Throws if they use up input that later runs would need.
  std::vector<Result> measure(std::vector<PlannedRun> runs);
  PlannedRun plain_run(const Variant& variant, bool is_alone) const;
  std::vector<Round> run_in_turns(const Plan& plan);
  std::vector<Round> run_together(const Plan& plan, std::size_t cores);
  Result checked(std::size_t variant, Result result);

  const Feedback& feedback_;
  std::optional<std::string> prepare_;
  Pairing pairing_;
  bool samples_output_;
  std::string first_output_;
  std::vector<int> cores_;
  std::size_t most_cores_;
  std::optional<TemporaryFolder> scratch_;
  Launcher launcher_;
  Reading<Gpus> gpus_ = Unavailable{};
  Collectors collectors_;

  std::vector<Variant> variants_;
  std::vector<WrittenCases> written_;
  bool have_met_ = false;
  std::set<std::pair<std::string, std::string>> warned_;
  std::mt19937 random_{std::random_device()()};
};

}  // namespace hiwater
