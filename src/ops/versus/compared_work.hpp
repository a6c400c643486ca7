#pragma once

#include <map>

#include "ops/versus/benchmark_program.hpp"
#include "ops/versus/paired_runner.hpp"

namespace hiwater {

/// A command, and where it runs.
struct Side {
  std::string command;
  std::string name;  ///< What its figures are called.
  std::string folder;
  std::string revision;
};

/// What is judged of a command, and how it must run for that. A *match* is what one run does: a
/// benchmark program's case, or else the whole command, which has the empty title.
class ComparedWork {
 public:
  enum class Kind {
    command,  ///< The process's own figures.
    writer,   ///< The cases that it writes out.
    program,  ///< The same, and each can be run by itself.
  };
  enum class Purpose { timing, profiling };

  ComparedWork(PairedRunner& runner, const VersusOptions& options);

  PairedRunner& runner() const { return runner_; }
  Kind kind() const { return kind_; }
  bool times_by_cpu() const { return uses_pytest_ && is_together_; }
  std::optional<double> timeout_seconds;

  /// These look for another kind than `command`: before a run, and by what one has left.
  void look_for_a_program(const Side& side);
  void look_for_results(const Side& side, const std::string& output,
                        const std::vector<std::string>& files_written);

  /// They throw for a program that cannot list its cases.
  const BenchmarkProgram& program_of(const Side& side);
  std::vector<std::string> matches_of(const Side& side);

  /// `place` is among the variants.
  Variant variant(const Side& side, std::size_t place, const std::string& match = {},
                  Purpose purpose = Purpose::timing);

  /// Remembers where a case came from. It returns false if its match must run in another way from
  /// now on.
  bool note_case(const Result& result, const std::string& match);
  std::string match_of(const std::string& case_key) const;

 private:
  PairedRunner& runner_;
  Kind kind_;
  bool is_together_;
  bool uses_pytest_ = false;
  std::string results_;  // From a side's folder. If empty, it is the standard output.
  std::map<std::pair<std::string, std::string>, BenchmarkProgram> programs_;
  std::map<std::string, std::string> match_by_case_;
  std::set<std::string> on_a_device_;
};

}  // namespace hiwater
