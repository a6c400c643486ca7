#pragma once

// What `run` and `leaks` share: running a command, reporting on it, and the exit status.

#include <functional>

#include "cli/args/arguments.hpp"
#include "record/record.hpp"
#include "term/terminal.hpp"

namespace hiwater {

constexpr Option name_option{"name", "NAME",
                             "what to call the result; the command line by default"};
constexpr Option param_option{"param", "KEY=VALUE",
                              "a parameter to keep with the result; may be repeated"};
constexpr Option timeout_option{"timeout", "DURATION",
                                "end the whole process tree after this long, and exit 124"};
constexpr Option suppressions_option{
    "suppressions", "FILE", "patterns for memory that is held on purpose; may be repeated"};

enum class Tracing { off, on };

/// Prints its verdicts, and returns their exit status.
using Gate = std::function<int(const Result&, const Terminal&)>;

/// Takes every option that either command has; those that are absent have their defaults.
int run_and_report(const Arguments& arguments, Tracing tracing, const Gate& gate);

}  // namespace hiwater
