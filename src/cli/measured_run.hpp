#pragma once

// Options and output shared by `run`, `why` and `leaks`, which measure one command.

#include "cli/args/arguments.hpp"
#include "ops/run/run.hpp"
#include "ops/run/why.hpp"

namespace hiwater {

constexpr TextOption name_option{
    {"name", "NAME", "what to call the result; the command line by default"}};
constexpr ListOption param_option{
    {"param", "KEY=VALUE", "a parameter to keep with the result; may be repeated"}};
constexpr DurationOption timeout_option{
    {"timeout", "DURATION", "end the whole process tree after this long, and exit 124"}};
constexpr ListOption suppressions_option{
    {"suppressions", "FILE", "patterns for memory that is held on purpose; may be repeated", 0,
     input_file}};
constexpr ListOption own_option{
    {"own", "PATTERN", "name rows by this code too, as if it were your own; may be repeated"}};
constexpr ListOption not_own_option{
    {"not-own", "PATTERN", "name rows by the callers of this code; may be repeated"}};

/// Reads the operands and the options above.
RunOptions run_options_in(const Arguments& arguments);

enum class Summary { shown, hidden };

/// Runs the command, shows the answer, sends the record where `--json` and `--save` say, and
/// returns the exit status.
int run_and_report(const Arguments& arguments, RunOptions options, Summary summary,
                   const ProfileOutputs& profile_outlets = {});

}  // namespace hiwater
