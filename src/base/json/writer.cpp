#include "base/json/writer.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "base/text/escape.hpp"

namespace hiwater::json {

void Writer::value(std::string_view text) {
  token("");
  append_json_string(text_, text);
}

void Writer::value(double number) {
  if (!std::isfinite(number)) return null();
  // Whole numbers, such as sizes, are written whole; the rest as briefly as reads back exactly.
  std::array<char, 32> text;
  const bool whole = std::abs(number) < 0x1p53 && number == std::floor(number);
  char* const end =
      whole ? std::to_chars(text.begin(), text.end(), static_cast<std::int64_t>(number)).ptr
            : std::to_chars(text.begin(), text.end(), number,
                            std::abs(number) < 0x1p53 ? std::chars_format::general
                                                      : std::chars_format::scientific)
                  .ptr;
  token({text.data(), end});
}

Writer& Writer::key(std::string_view name) {
  token("");
  append_unredacted_json_string(text_, name);
  text_ += ':';
  after_value_ = false;
  return *this;
}

void Writer::token(std::string_view text) {
  if (after_value_) text_ += ',';
  text_ += text;
  after_value_ = true;
}

void Writer::open(std::string_view bracket) {
  token(bracket);
  after_value_ = false;
}

void Writer::close(char bracket) {
  text_ += bracket;
  after_value_ = true;
}

}  // namespace hiwater::json
