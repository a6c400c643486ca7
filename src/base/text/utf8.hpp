#pragma once

#include <string_view>

namespace hiwater {

struct Character {
  std::string_view bytes;
  char32_t code = 0;
  bool valid = false;  ///< If false, `bytes` is a single byte of invalid UTF-8.
};

/// Removes the first character from `text`, which must not be empty.
Character take_character(std::string_view& text);

/// Terminal columns: 0 for combining marks, 2 for East Asian scripts and emoji.
int columns_of(char32_t code);

}  // namespace hiwater
