#include "base/text/dates.hpp"

#include <charconv>
#include <ctime>
#include <string>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// Parses the start of `text` by the first `strptime` format that fits, and removes that part.
bool take_fields(std::string_view& text, std::initializer_list<const char*> formats,
                 std::tm& fields) {
  const std::string terminated(text);
  for (const char* format : formats) {
    std::tm parsed = fields;
    if (const char* end = ::strptime(terminated.c_str(), format, &parsed)) {
      text.remove_prefix(end - terminated.c_str());
      fields = parsed;
      return true;
    }
  }
  return false;
}

/// Parses and removes the day, and the hour and minute if there are any. Returns Unix time.
std::optional<double> take_day_and_minute(std::string_view& text) {
  // A log has millions of dates, which seldom differ in this part, and `strptime` is slow.
  thread_local std::string last_text;
  thread_local double last_minute = 0;
  if (text.starts_with(last_text) && text.substr(last_text.size()).starts_with(':')) {
    text.remove_prefix(last_text.size());
    return last_minute;
  }
  constexpr std::size_t shortest_day = 8;  // Or "202611" would be read as 1 January 2026.
  const std::string_view whole = text;
  std::tm fields{};
  if (!take_fields(text, {"%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"}, fields) ||
      whole.size() - text.size() < shortest_day)
    return std::nullopt;
  take_fields(text, {"T%H:%M", "t%H:%M", " %H:%M", "T%H%M", " %H%M"}, fields);
  const int day_of_month = fields.tm_mday;
  const auto minute = static_cast<double>(::timegm(&fields));
  if (fields.tm_mday != day_of_month) return std::nullopt;  // `timegm` moves 30 February to March.
  last_text = whole.substr(0, whole.size() - text.size());
  return last_minute = minute;
}

}  // namespace

std::optional<double> parse_date(std::string_view text) {
  text = trim(text);
  if (text.empty() || text.front() < '1' || text.front() > '9') return std::nullopt;
  const std::optional<double> minute = take_day_and_minute(text);
  if (!minute) return std::nullopt;

  double seconds = 0;
  if (text.starts_with(':')) {
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), seconds,
                                              std::chars_format::fixed);
    if (error != std::errc() || !(seconds >= 0 && seconds < 61)) return std::nullopt;
    text.remove_prefix(end - text.data());
  }
  std::tm zone{};
  if (!text.empty()) take_fields(text, {" %z", " z", " UTC"}, zone);
  const double date = *minute + seconds - static_cast<double>(zone.tm_gmtoff);
  return text.empty() && is_possible_date(date) ? std::optional(date) : std::nullopt;
}

}  // namespace hiwater
