#pragma once

#include <string>
#include <string_view>

#include "cli/args/arguments.hpp"
#include "hiwater/error.hpp"
#include "ops/feedback.hpp"

namespace hiwater {

/// Writes to standard output, and throws if that fails.
void print(std::string_view text);

/// These write to standard error, and ignore failures.
void print_stderr(std::string_view text);
void print_stderr(const Error& error);
void warn(std::string_view warning);

/// Prints the summary, unless `--json -` takes standard output, and writes the JSON if asked for.
void write_answer(const Arguments& arguments, std::string_view summary, std::string_view json,
                  OutputKind kind = OutputKind::answer);

enum class Bar { shown, hidden };
/// Sends warnings and progress to standard error.
Feedback terminal_feedback(Bar visibility = Bar::shown);

}  // namespace hiwater
