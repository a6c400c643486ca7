#pragma once

#include <string>
#include <string_view>

#include "cli/args/arguments.hpp"
#include "hiwater/error.hpp"
#include "ops/feedback.hpp"

namespace hiwater {

/// Standard output. Throws if it cannot be written.
void print(std::string_view text);

/// Standard error.
void tell(std::string_view text);
void tell(const Error& error);
void warn(std::string_view warning);

/// Prints the summary, unless `--json` takes standard output, and writes the JSON if it is wanted.
void answer(const Arguments& arguments, std::string_view summary, std::string_view json,
            OutputKind kind = OutputKind::answer);

/// Warnings and progress go to standard error.
enum class Bar { shown, hidden };
Feedback terminal_feedback(Bar shows = Bar::shown);

}  // namespace hiwater
