#include "base/text/dates.hpp"

#include <array>
#include <ctime>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

inline bool skip_one_of(std::string_view& text, std::string_view characters) {
  for (const char wanted : characters) {
    if (!text.starts_with(wanted)) continue;
    text.remove_prefix(1);
    return true;
  }
  return false;
}

/// Consumes `count` digits. Returns -1 if there are too few, or their value exceeds `max_value`.
inline int take_digits(std::string_view& text, std::size_t count, unsigned max_value) {
  if (text.size() < count) return -1;
  unsigned number = 0;
  for (std::size_t at = 0; at < count; ++at) {
    const auto digit = unsigned(text[at] - '0');
    if (digit > 9) return -1;
    number = 10 * number + digit;
  }
  if (number > max_value) return -1;
  text.remove_prefix(count);
  return static_cast<int>(number);
}

std::optional<double> take_seconds_of_day(std::string_view& text) {
  const int hours = take_digits(text, 2, 23);
  skip_one_of(text, ":");
  const int minutes = take_digits(text, 2, 59);
  if (hours < 0 || minutes < 0) return std::nullopt;
  double seconds = skip_one_of(text, ":") ? take_decimal(text) : 0;
  if (seconds < 0) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    seconds = to_number<double>(digits).value_or(99);
    text.remove_prefix(digits.size());
  }
  return seconds < 61 ? std::optional(3600 * hours + 60 * minutes + seconds) : std::nullopt;
}

}  // namespace

std::optional<double> parse_date(std::string_view text) {
  text = trim(text);
  std::tm day{};
  day.tm_year = take_digits(text, 4, 9999) - 1900;
  skip_one_of(text, "-/");
  day.tm_mon = take_digits(text, 2, 12) - 1;
  skip_one_of(text, "-/");
  const int day_of_month = day.tm_mday = take_digits(text, 2, 31);
  if (day.tm_mon < 0) return std::nullopt;
  // Cache the last day: a log has millions of dates on the same day, and timegm is slow.
  thread_local std::array<int, 3> last_day{-1};
  thread_local double midnight = 0;
  if (const std::array today{day.tm_mon, day.tm_year, day_of_month}; today != last_day) {
    const std::time_t found = ::timegm(&day);
    if (day.tm_mday != day_of_month) return std::nullopt;  // timegm moves 30 February to March.
    midnight = static_cast<double>(found);
    last_day = today;
  }

  std::optional<double> time = skip_one_of(text, "Tt ") ? take_seconds_of_day(text) : 0;
  if (!text.empty()) text = trim(text);
  const int sign = text.starts_with('-') ? -1 : 1;
  const std::optional<double> zone = skip_one_of(text, "+-") ? take_seconds_of_day(text) : 0;
  if (!time || !zone || !(text.empty() || text == "Z" || text == "z" || text == "UTC"))
    return std::nullopt;
  const double date = midnight + *time - sign * *zone;
  return is_possible_date(date) ? std::optional(date) : std::nullopt;
}

}  // namespace hiwater
