#pragma once

#include <sys/time.h>

#include <ctime>
#include <string>

namespace hiwater {

/// Seconds since some fixed moment, the same in every process. It never jumps.
double monotonic_seconds();

/// CPU time that the calling thread has used.
double thread_cpu_seconds();
double process_cpu_seconds();

double seconds_of(const timeval& time);

/// Keeps whole nanoseconds, which a double loses on a machine that has been up for months.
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

/// In the local zone, by a `strftime` pattern, then a point and that many digits of the second.
std::string format_local(double unix_time, const char* pattern, int fraction_digits);

void sleep_seconds(double seconds);

/// Negative waits become 0, and absurd ones a century.
timespec to_timespec(double seconds);

}  // namespace hiwater
