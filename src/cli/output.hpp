#pragma once

#include <string>
#include <string_view>

#include "cli/arguments.hpp"
#include "hiwater/error.hpp"

namespace hiwater {

/// Standard output. Throws if it cannot be written.
void print(std::string_view text);

/// Standard error.
void tell(std::string_view text);
void tell(const Error& error);

/// Prints the summary, unless `--json` takes standard output, and writes the JSON if it is wanted.
void answer(const Arguments& arguments, std::string_view summary, std::string_view json);

/// Writes a result that took long to get. If the file fails, the text goes to standard error, so
/// that it is not lost, and the answer is false.
bool deliver(const std::string& path, std::string_view text);

}  // namespace hiwater
