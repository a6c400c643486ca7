#pragma once

#include <sys/time.h>

#include <ctime>
#include <string>

namespace hiwater {

/// CLOCK_MONOTONIC: it never jumps, and has the same origin in every process.
double monotonic_seconds();

/// CPU time that the calling thread has used.
double thread_cpu_seconds();
double process_cpu_seconds();

double seconds_of(const timeval& time);

/// Measures elapsed time. Stores a timespec, since a double loses nanoseconds after a long uptime.
class Stopwatch {
 public:
  Stopwatch() { ::clock_gettime(CLOCK_MONOTONIC, &start_); }
  double seconds() const;

 private:
  timespec start_{};
};

/// Seconds since 1970.
double unix_seconds();

/// "2026-01-31T14:05:09Z"
std::string format_utc(double unix_time);

/// Formats local time with a `strftime` pattern, then appends "." and the fraction of a second.
std::string format_local(double unix_time, const char* pattern, int fraction_digits);

void sleep_seconds(double seconds);

/// Clamps the duration to between 0 and about a century.
timespec to_timespec(double seconds);

}  // namespace hiwater
