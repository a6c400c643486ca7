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
  std::vector<std::string> command;
  std::optional<std::string> name;  ///< The command line by default.
  Params params;
  std::vector<std::string> scans;  ///< As `Scan` takes them. Each combination is a result.
  int runs = 1;
  int warmups = 0;
  std::optional<double> timeout_seconds;
  std::optional<double> interval_seconds;
  std::string gpus;  ///< As `choose_gpus` takes it.

  bool traces = false;
  std::vector<std::string> suppression_files;
  bool explains = false;  ///< The peaks and the CPU time are put down to lines.
  bool samples_every_tick = false;

  std::vector<Limit> limits;
  bool stops_at_limit = false;                 ///< Of the time, the host peak or the GPU peak.
  std::optional<double> leak_tolerance_bytes;  ///< If given, leaks are judged too: the host's as
                                               ///< well, if it explains.

  bool fails_on_growth = false;  ///< GPU memory that piles up is judged as a leak is.

  std::optional<std::string> sample_log_path;
  std::optional<std::string> output_path;  ///< For both streams. It then has no input.
  std::optional<std::string> job_folder;
  bool describes_setup = true;  ///< Whether the record names its machine and commit.
};

struct RunAnswer {
  Record record;  ///< With one result, or those of a scan. None if no run came to an end.
  std::vector<LimitVerdict> verdicts;
  std::optional<Interruption> interruption;
  bool was_cut_short = false;    ///< It has fewer runs than were asked for.
  std::optional<Error> failure;  ///< Of hiwater itself, once the command had been set going.

  Gate gate() const;
};

/// Runs a command, measures it and judges its limits. It throws only for a mistake in the request.
/// It makes a `Launcher`, so it belongs in a small process with no threads.
RunAnswer run_and_measure(const RunOptions& options, const Feedback& feedback);

}  // namespace hiwater
