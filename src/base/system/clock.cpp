#include "base/system/clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/system/nanoseconds.hpp"

namespace hiwater {

double monotonic_seconds() { return in_seconds(nanoseconds_on(CLOCK_MONOTONIC)); }
double thread_cpu_seconds() { return in_seconds(nanoseconds_on(CLOCK_THREAD_CPUTIME_ID)); }
double unix_seconds() { return in_seconds(nanoseconds_on(CLOCK_REALTIME)); }

double process_cpu_seconds() { return in_seconds(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID)); }

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

double Stopwatch::seconds() const {
  const Stopwatch now;
  return static_cast<double>(now.start_.tv_sec - start_.tv_sec) +
         static_cast<double>(now.start_.tv_nsec - start_.tv_nsec) * 1e-9;
}

std::string format_utc(double unix_time) {
  const auto whole = static_cast<std::time_t>(std::floor(unix_time));
  std::tm parts{};
  ::gmtime_r(&whole, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::string format_local(double unix_time, const char* pattern, int fraction_digits) {
  const auto whole = static_cast<std::time_t>(std::floor(unix_time));
  std::tm parts{};
  ::localtime_r(&whole, &parts);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), pattern, &parts);
  const double fraction = (unix_time - std::floor(unix_time)) * std::pow(10, fraction_digits);
  return fmt::format("{}.{:0{}}", text.data(), static_cast<long>(fraction), fraction_digits);
}

void sleep_seconds(double seconds) {
  timespec left = to_timespec(seconds);
  while (::nanosleep(&left, &left) != 0) continue;
}

timespec to_timespec(double seconds) {
  double whole = 0;
  const double fraction = std::modf(std::clamp(seconds, 0.0, 3e9), &whole);
  return {static_cast<std::time_t>(whole), static_cast<long>(fraction * 1e9)};
}

}  // namespace hiwater
