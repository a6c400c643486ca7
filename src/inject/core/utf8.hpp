#pragma once

#include <cstdint>

namespace hiwater::inject {

/// Encodes a code point in up to 4 bytes, and returns their end. Python's surrogateescape code
/// points, which stand for undecodable bytes in a file name, become the original bytes.
inline char* put_utf8(char* out, std::uint32_t code_point) {
  // Surrogateescape uses U+DC80 to U+DCFF, whose low byte is the original byte.
  if (code_point < 0x80 || code_point - 0xdc80 < 0x80) {
    *out++ = static_cast<char>(code_point);
    return out;
  }
  unsigned continuation_bytes = 1U + (code_point >= 0x800) + (code_point >= 0x10000);
  // The low byte of the shifted 0xff80 is the lead byte's prefix: 0xc0, 0xe0 or 0xf0.
  *out++ = static_cast<char>(0xff80U >> continuation_bytes | code_point >> 6 * continuation_bytes);
  while (continuation_bytes-- > 0)
    *out++ = static_cast<char>(0x80U | (code_point >> 6 * continuation_bytes & 0x3fU));
  return out;
}

}  // namespace hiwater::inject
