#pragma once

// Finds an instruction's line in a code object's `co_linetable`. `PyCode_Addr2Line` is not safe in
// a signal handler, as some free-threaded releases take a lock in it.
//
// Each function returns the line's distance from the code's first line. An instruction that has no
// line gets that of the one before it.

#include <cstddef>
#include <cstdint>
#include <span>

namespace hiwater::inject {

/// For Python 3.10, whose table has pairs: a length of bytecode in bytes, and a change of line.
inline int line_offset_in_pairs(std::span<const std::uint8_t> table, int bytecode_offset) {
  constexpr std::int8_t no_line = -128;
  int line = 0;
  for (std::size_t at = 0; at + 1 < table.size() && bytecode_offset >= 0; at += 2) {
    if (const auto change = std::int8_t(table[at + 1]); change != no_line) line += change;
    bytecode_offset -= table[at];
  }
  return line;
}

/// The bytes hold 6 bits each, lowest first, and bit 6 says that more follow. Bit 0 is the sign.
inline int signed_varint_at(std::span<const std::uint8_t> bytes) {
  std::uint32_t value = 0;
  for (std::size_t at = 0; at < bytes.size() && at < 5; ++at) {
    value |= (bytes[at] & 0x3fU) << (6 * at);
    if ((bytes[at] & 0x40U) == 0) break;
  }
  return (value & 1U) != 0 ? -int(value >> 1U) : int(value >> 1U);
}

/// From Python 3.11. Only the first byte of an entry has its top bit set. That byte also has 4 bits
/// for the entry's form, and 3 for the number of 2-byte instructions that it covers, less one.
inline int line_offset_in_locations(std::span<const std::uint8_t> table, int bytecode_offset) {
  constexpr int one_line_form = 10;    // It and the next two move on by 0, 1 and 2 lines.
  constexpr int no_columns_form = 13;  // It and the next have the change of line as a varint.
  constexpr int no_location_form = 15;
  int line = 0;
  for (std::size_t at = 0; at < table.size() && bytecode_offset >= 0; ++at) {
    if ((table[at] & 0x80U) == 0) continue;
    const int form = int(table[at] >> 3U & 15U);
    if (form >= one_line_form && form < no_columns_form) line += form - one_line_form;
    if (form >= no_columns_form && form < no_location_form)
      line += signed_varint_at(table.subspan(at + 1));
    bytecode_offset -= 2 * int((table[at] & 7U) + 1);
  }
  return line;
}

}  // namespace hiwater::inject
