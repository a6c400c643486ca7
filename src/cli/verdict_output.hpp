#pragma once

// What the commands that give verdicts share: options, outputs and the exit status.

#include <string>

#include "cli/args/arguments.hpp"
#include "judge/comparison.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

constexpr ShareOption threshold_option{
    {"threshold", "PERCENT", "the least change that matters; 2% by default"}};
constexpr ShareOption step_option{
    {"threshold", "PERCENT", "the least change that matters; 1% by default"}};
constexpr TextOption branch_option{{"branch", "NAME", "only the runs of this branch"}};
constexpr ListOption better_option{
    {"better", "METRIC=WAY", "which way is better: higher, lower or ignore; may be repeated"}};
constexpr Switch strict_option{
    {"strict", nullptr, "exit 3 also if anything is merely unsure, or has vanished"}};
constexpr TextOption markdown_option{{"markdown", "[FILE]",
                                      "write the answer for a pull request or a job summary", 0,
                                      output_file(OutputKind::markdown)}};

constexpr TextOption page_option{{"output", "FILE",
                                  "write a page, with a flame graph of what changed", 'o',
                                  output_file(OutputKind::page)}};

constexpr const char* from_history_to_lines =
    "`hiwater versus --revisions BASE 'COMMAND'` names the lines that grew.";

/// Making one finds what is wrong with the outputs, before the work is done.
class VerdictOutput {
 public:
  explicit VerdictOutput(const Arguments& arguments, std::optional<std::string> page = {});

  void send(const VerdictSummary& summary, const std::string& json) const;

  /// Returns the exit status. `next_step` is said if something is worse, and nothing says why.
  int send(const Comparison& comparison, const char* next_step = from_history_to_lines) const;

 private:
  const Arguments& arguments_;
  std::optional<std::string> page_;
};

}  // namespace hiwater
