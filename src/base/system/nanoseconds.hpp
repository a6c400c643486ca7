#pragma once

// A clock for code that may link nothing but libc.

#include <cstdint>
#include <ctime>

namespace hiwater {

constexpr std::int64_t millisecond = 1'000'000;  ///< In nanoseconds.

inline std::int64_t in_nanoseconds(const timespec& time) {
  return time.tv_sec * 1000 * millisecond + time.tv_nsec;
}

inline std::int64_t nanoseconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return in_nanoseconds(now);
}

/// Reads the same clock as `monotonic_seconds`.
inline std::int64_t nanoseconds() { return nanoseconds_on(CLOCK_MONOTONIC); }

inline double in_seconds(std::int64_t duration_nanoseconds) {
  return static_cast<double>(duration_nanoseconds) / 1e9;
}

}  // namespace hiwater
