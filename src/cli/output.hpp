#pragma once

#include <string>
#include <string_view>

#include "hiwater/error.hpp"

namespace hiwater {

/// Standard output. Throws if it cannot be written.
void print(std::string_view text);

/// Standard error.
void tell(std::string_view text);
void tell(const Error& error);

/// Writes a result that took long to get. If the file fails, the text goes to standard error, so
/// that it is not lost, and the answer is false.
bool deliver(const std::string& path, std::string_view text);

}  // namespace hiwater
