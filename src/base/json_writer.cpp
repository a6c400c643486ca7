#include "base/json_writer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/escape.hpp"

namespace hiwater::json {

void Writer::value(std::string_view text) {
  token("");
  append_json_string(text_, text);
}

void Writer::value(double number) {
  std::isfinite(number) ? token(fmt::format("{}", number)) : null();
}

Writer& Writer::key(std::string_view name) {
  value(name);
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
