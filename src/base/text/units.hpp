#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hiwater {

/// Signed, because sizes are often subtracted.
using Bytes = std::int64_t;

constexpr Bytes kib = 1024;
constexpr Bytes mib = 1024 * kib;
constexpr Bytes gib = 1024 * mib;

/// The base units, as records spell them.
namespace unit {
constexpr const char* seconds = "seconds";
constexpr const char* bytes = "bytes";
constexpr const char* percent = "percent";
constexpr const char* joules = "joules";
constexpr const char* watts = "watts";
constexpr const char* hertz = "hertz";
constexpr const char* celsius = "celsius";
constexpr const char* per_second = "1/second";
constexpr const char* bytes_per_second = "bytes/second";
}  // namespace unit

/// Parses a quantity as users type it ("2GiB", "2 GB", "1.5g", "300ms", "1h30m") into `base_unit`.
/// A bare number is in the base unit. Throws an `Error` whose message starts with `where`.
double parse_quantity(std::string_view text, std::string_view base_unit, std::string_view where);

struct BaseUnit {
  std::string name;
  double factor = 1;
};

/// For example, "ms" gives {"seconds", 0.001}. An unknown unit is its own base unit.
BaseUnit to_base_unit(std::string_view spelling);

/// Three or four digits and a fitting unit: "1.25 GiB", "310 ms", "2 min 05 s".
std::string format_quantity(double value, std::string_view base_unit);

inline std::string format_bytes(Bytes bytes) {
  return format_quantity(static_cast<double>(bytes), unit::bytes);
}
inline std::string format_seconds(double seconds) {
  return format_quantity(seconds, unit::seconds);
}

}  // namespace hiwater
