#pragma once

#include <string>
#include <string_view>

namespace hiwater {

struct Character {
  std::string_view bytes;
  char32_t code = 0;
  bool valid = false;  ///< If not, `bytes` is the one byte that starts no character.
};

/// Removes the first character from `text`, which must not be empty.
Character take_character(std::string_view& text);

/// Half of a surrogate pair becomes U+FFFD.
void append_character(std::string& text, char32_t code);

/// Terminal columns: 0 for combining marks, 2 for East Asian scripts and emoji.
int columns_of(char32_t code);

}  // namespace hiwater
