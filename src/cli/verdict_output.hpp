#pragma once

// Options, outputs and the exit status shared by the commands that give verdicts.

#include <string>

#include "cli/args/arguments.hpp"
#include "judge/comparison.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

constexpr PercentOption threshold_option{
    {"threshold", "PERCENT", "the least change that matters; 2% by default"}};
constexpr PercentOption change_threshold_option{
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

constexpr const char* versus_revisions_hint =
    "`hiwater versus --revisions BASE 'COMMAND'` names the lines that grew.";

/// Writes verdicts as text, JSON and Markdown, and as HTML if there is a path for the `page`.
void write_verdicts(const Arguments& arguments, const VerdictSummary& summary,
                    const std::string& json, const std::optional<std::string>& page = {});

/// Returns the exit status. The hint `next_step` is shown if something is worse with no causes.
int write_comparison(const Arguments& arguments, const Comparison& comparison,
                     const char* next_step = versus_revisions_hint);

}  // namespace hiwater
