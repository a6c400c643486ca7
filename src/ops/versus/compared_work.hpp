#pragma once

#include <map>

#include "ops/versus/benchmark_program.hpp"
#include "ops/versus/paired_runner.hpp"

namespace hiwater {

/// One side of a comparison: a command, and the checkout in which it runs, if any.
struct Side {
  std::string command;
  std::string name;  ///< The case name that its figures are reported under.
  std::string folder;
  std::string revision;
};

/// Detects what kind of command is being compared, and builds the command line for each run. A
/// *workload* is what one run executes: one case of a benchmark program, named by its title, or
/// else the whole command, named by the empty string.
class ComparedWork {
 public:
  enum class Kind {
    command,            ///< Judged by the process tree's own time and memory.
    results_writer,     ///< Judged by the benchmark results that it prints or writes.
    benchmark_program,  ///< Like `results_writer`, but each case can be run separately.
  };
  enum class Purpose { timing, profiling };

  ComparedWork(PairedRunner& runner, const VersusOptions& options);

  PairedRunner& runner() const { return runner_; }
  Kind kind() const { return kind_; }
  bool reports_cpu_time_as_time() const { return uses_pytest_ && sides_run_at_once_; }
  std::optional<double> timeout_seconds;

  /// These may change `kind()` from `command`: the first by inspecting the executable before any
  /// run, the second from the output file and the other files that a run wrote.
  void detect_benchmark_program(const Side& side);
  void detect_results(const Side& side, const std::string& output,
                      const std::vector<std::string>& files_written);

  /// Both throw if a benchmark program cannot list its cases.
  const BenchmarkProgram& program_of(const Side& side);
  std::vector<std::string> workloads_of(const Side& side);

  /// `position` is the variant's index in a round, which gives it a results file of its own.
  Variant variant(const Side& side, std::size_t position, const std::string& workload = {},
                  Purpose purpose = Purpose::timing);

  /// Remembers which workload produced a case. Returns false if the round must be discarded: the
  /// case turned out to use a GPU, and will run for its full duration from now on.
  bool record_case(const Result& result, const std::string& workload);
  std::string workload_of(const std::string& case_key) const;

 private:
  PairedRunner& runner_;
  Kind kind_;
  bool sides_run_at_once_;
  bool uses_pytest_ = false;
  std::string results_path_;  // Absolute, or relative to a side's folder. Empty for stdout.
  std::map<std::pair<std::string, std::string>, BenchmarkProgram> programs_;
  std::map<std::string, std::string> workload_by_case_;
  std::set<std::string> gpu_workloads_;
};

}  // namespace hiwater
