#include "base/text/utf8.hpp"

#include <array>
#include <clocale>
#include <cwchar>

namespace hiwater {

Character take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t length = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  char32_t code = length == 1 ? lead : lead & (0xffU >> (length + 1));
  bool valid = length == 1 || (lead >= 0xc2 && lead <= 0xf4 && length <= text.size());
  for (std::size_t i = 1; valid && i < length; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    valid = (byte & 0xc0U) == 0x80;
    code = code << 6U | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> lowest_of_length{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  valid = valid && code >= lowest_of_length[length] && code <= 0x10ffff && !surrogate;

  const Character taken{text.substr(0, valid ? length : 1), code, valid};
  text.remove_prefix(taken.bytes.size());
  return taken;
}

int columns_of(char32_t code) {
  const bool latin_or_drawing = code < 0x300 || (code >= 0x2010 && code < 0x2600);
  if (latin_or_drawing) return 1;
  // Use a private locale, since a library must not change the global locale.
  static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (!unicode) return 1;
  const locale_t before = ::uselocale(unicode);
  const int columns = ::wcwidth(static_cast<wchar_t>(code));
  ::uselocale(before);
  return columns < 0 ? 1 : columns;
}

}  // namespace hiwater
