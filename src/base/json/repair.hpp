#pragma once

#include <string>
#include <string_view>

namespace hiwater::json {

/// What a bare NaN or infinity becomes: the lowest double, which no measurement has.
constexpr std::string_view nan_stand_in = "-1.7976931348623157e+308";

/// The slow path, for text that simdjson refuses without saying where. It makes strict JSON of what
/// real programs write (NaN, infinities, huge integers, bytes that are not UTF-8), and throws an
/// `Error` with the line and column for anything else.
std::string repaired(std::string_view text, const std::string& source, int first_line);

/// The same for a file that people edit, which may also have comments and trailing commas.
std::string without_comments(std::string_view text, const std::string& source);

}  // namespace hiwater::json
