#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// Keeps empty pieces, so n separators give n + 1 of them.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string_view> words(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// "1 run", "2 runs"; `plural` is for nouns that take more than an s.
std::string counted(std::size_t count, std::string_view noun, std::string_view plural = {});

/// Whether `pattern` is found in `text`. Only `*` is special: C++ names and commands are full of
/// what globs and regular expressions would misread.
bool contains_pattern(std::string_view text, std::string_view pattern);

/// Like `contains_pattern`, but the pattern must match the whole of `text`.
inline bool matches_pattern(const std::string& text, const std::string& pattern) {
  return contains_pattern("\1" + text + "\2", "\1" + pattern + "\2");  // Anchors for both ends.
}

/// The rest of the first line that starts with `key`, trimmed. For the kernel's "key: value" files.
std::optional<std::string_view> value_of(std::string_view lines, std::string_view key);

/// Consumes an unsigned decimal such as "12.5", of up to 15 characters, from the start of `text`.
/// Correctly rounded, and much faster than `to_number`. Returns -1 if there is no such number.
inline double take_decimal(std::string_view& text) {
  constexpr std::size_t max_length = 15;
  std::int64_t digits = 0;
  std::int64_t scale = 1;
  std::size_t at = 0;
  const std::string_view head = text.substr(0, max_length + 1);
  const auto is_digit = [&] { return at < head.size() && unsigned(head[at] - '0') < 10; };
  for (; is_digit(); ++at) digits = 10 * digits + (text[at] - '0');
  if (at > 0 && at < text.size() && text[at] == '.') {
    for (++at; is_digit(); ++at, scale *= 10) digits = 10 * digits + (text[at] - '0');
  }
  if (at == 0 || at > max_length) return -1;
  text.remove_prefix(at);
  return scale == 1 ? double(digits) : double(digits) / double(scale);
}

/// Parses the whole of `text` as a number. `base` is for integers only.
template <class Number, class... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

int count_line_feeds(std::string_view text);

}  // namespace hiwater
