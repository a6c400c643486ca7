#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/limit.hpp"
#include "launch/launcher.hpp"
#include "ops/feedback.hpp"
#include "record/record.hpp"

namespace hiwater {

struct RunOptions {
  std::vector<std::string> command;  ///< Never empty.
  std::optional<std::string> name;   ///< The command line by default.
  Params params;
  /// Parameter scans, in the syntax of `Scan`. Each combination of values gives one result.
  std::vector<std::string> scans;
  int runs = 1;
  int warmups = 0;
  std::optional<double> timeout_seconds;
  std::optional<double> interval_seconds;
  std::string gpus;  ///< In the syntax of `choose_gpus`.

  bool traces = false;  ///< Trace GPU allocations.
  std::vector<std::string> suppression_files;
  bool explains = false;
  /// The frames that do, and do not, count as the user's own code, by which rows are named.
  std::vector<std::string> own_patterns;
  std::vector<std::string> not_own_patterns;
  bool splits_by_process = false;  ///< With `explains`: also gives the lines of each process.
  std::vector<Limit> limits;
  bool stops_at_limit = false;  ///< Kill a run that exceeds a time, host peak or GPU peak limit.
  /// If set, GPU leaks are judged too. With `explains`, so are host leaks.
  std::optional<double> leak_tolerance_bytes;

  bool fails_on_growth = false;  ///< Also fail if GPU memory keeps growing until exit.

  std::optional<std::string> sample_log_path;
  /// Receives stdout and stderr. The command then inherits standard input unless it is a terminal.
  std::optional<std::string> output_path;
  std::optional<std::string> job_folder;  ///< A rank of a job has one run, and no warm-up.
  bool describes_setup = true;            ///< Whether the record names its machine and commit.

  bool judges_host_leaks() const { return explains && leak_tolerance_bytes; }
};

struct RunAnswer {
  Record record;  ///< One result, or one per scan point. Empty if no run ended.
  std::vector<LimitVerdict> verdicts;
  std::optional<Interruption> interruption;
  bool was_cut_short = false;    ///< Fewer runs were made than were asked for.
  std::optional<Error> failure;  ///< hiwater's own failure, after the command had started.

  Gate gate() const;
};

/// Runs a command, measures it and judges its limits. Throws only for a mistake in the request.
/// Creates a `Launcher`, so call it from a small, single-threaded process.
RunAnswer run_and_measure(const RunOptions& options, const Feedback& feedback);

}  // namespace hiwater
