#pragma once

#include <optional>
#include <string_view>

namespace hiwater {

/// Parses ISO 8601 and similar forms into Unix time: "2026-01-31", "2026/01/31 14:05:09.5",
/// "20260131 14:05:09", "2026-01-31T14:05:09+01:00". A date with no time zone is taken as UTC.
std::optional<double> parse_date(std::string_view text);

/// Whether a date can be written and read back: from 1970 to 9999.
inline bool is_possible_date(double unix_time) {
  return unix_time >= 0 && unix_time < 253'402'300'800;
}

}  // namespace hiwater
