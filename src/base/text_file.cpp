#include "base/text_file.hpp"

#include <fmt/format.h>

#include "base/read_file.hpp"
#include "base/utf8.hpp"

namespace hiwater {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) -> char32_t {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes[at + i]); };
    return big_endian ? byte(0) << 8U | byte(1) : byte(1) << 8U | byte(0);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit_at(at);
    if (code >> 10U == 0x36 && at + 3 < bytes.size() && unit_at(at + 2) >> 10U == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit_at(at) & 0x3ffU));
    }
    append_character(text, code);
  }
  return text;
}

void make_line_ends_plain(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (text[at + 1] != '\n' && text[at + 1] != '\r') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes) {
  // Without a BOM, UTF-16 shows in the zero halves of its first letters.
  const auto zero_at = [&](std::size_t i) {
    return bytes.size() >= 4 && bytes[i] == 0 && bytes[i + 2] == 0 && bytes[1 - i] != 0;
  };
  if (bytes.starts_with("\xff\xfe") || zero_at(1)) {
    bytes = from_utf16(bytes, false);
  } else if (bytes.starts_with("\xfe\xff") || zero_at(0)) {
    bytes = from_utf16(bytes, true);
  }
  while (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  make_line_ends_plain(bytes);
  return bytes;
}

std::string read_text_file(const std::string& path, Bytes most_bytes) {
  auto bytes = read_file(path == "-" ? "/dev/stdin" : path, most_bytes);
  if (!bytes) throw Error(fmt::format("cannot read {}", bytes.why().detail));
  return decode_text(std::move(bytes).value());
}

}  // namespace hiwater
