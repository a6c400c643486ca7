#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// A shell command that runs a benchmark program built with hiwater's harness or Google Benchmark.
class BenchmarkProgram {
 public:
  /// Runs the program to list its cases, and throws if it is of neither kind. `folder` is the
  /// working folder, or empty for the current one.
  BenchmarkProgram(std::string_view command_text, std::string folder);

  /// Searches the executable for either library's strings. Running it with `--help` is not an
  /// option: an unrelated program must not be run with flags that the user did not give.
  static bool is_benchmark_executable(const std::string& command_text, const std::string& folder);

  const std::vector<std::string>& cases() const { return cases_; }

  /// A command that runs the case `title` and writes its results to `file`. The case is asked to
  /// take about `seconds`, unless the user's command sets a duration.
  /// `with_cpu_time` makes hiwater's harness measure CPU time too. Google Benchmark always does.
  std::string command_for(const std::string& title, const std::string& file,
                          std::optional<double> seconds, bool with_cpu_time) const;

  std::string command_to_list() const;

 private:
  enum class Kind { hiwater, google };

  std::string output_of_command(const std::string& command) const;

  std::string command_text_;
  std::string folder_;
  Kind kind_ = Kind::hiwater;
  std::vector<std::string> cases_;
};

/// An environment entry that makes pytest-benchmark write its results to `file`, unless the command
/// names another file. With `time_is_cpu_time`, it times with `time.process_time`.
std::string pytest_benchmark_setting(const std::string& file, bool time_is_cpu_time);

}  // namespace hiwater
