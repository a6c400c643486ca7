#pragma once

#include <cstdint>

namespace hiwater::inject {

/// Writes up to 4 bytes, and returns their end. The surrogates by which Python stands for a file
/// name's undecodable bytes become those bytes.
inline char* put_utf8(char* out, std::uint32_t point) {
  if (point < 0x80 || point - 0xdc80 < 0x80) {
    *out++ = static_cast<char>(point);
    return out;
  }
  unsigned more = 1U + (point >= 0x800) + (point >= 0x10000);
  *out++ = static_cast<char>(0xff80U >> more | point >> 6 * more);
  while (more-- > 0) *out++ = static_cast<char>(0x80U | (point >> 6 * more & 0x3fU));
  return out;
}

}  // namespace hiwater::inject
