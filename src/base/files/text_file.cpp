#include "base/files/text_file.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/files/read_file.hpp"
#include "base/text/utf8.hpp"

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

std::string TextDecoder::decode(std::string block, bool is_last) {
  block.insert(0, std::exchange(undecoded_, {}));
  if (encoding_ == Encoding::unknown) {
    if (block.size() < 4 && !is_last) return std::exchange(undecoded_, block);
    // Without a BOM, UTF-16 shows in the zero halves of its first letters.
    const auto zero_at = [&](std::size_t i) {
      return block.size() >= 4 && block[i] == 0 && block[i + 2] == 0 && block[1 - i] != 0;
    };
    encoding_ = block.starts_with("\xff\xfe") || zero_at(1)   ? Encoding::utf16_little
                : block.starts_with("\xfe\xff") || zero_at(0) ? Encoding::utf16_big
                                                              : Encoding::utf8;
  }
  if (encoding_ != Encoding::utf8) {
    const bool is_big = encoding_ == Encoding::utf16_big;
    std::size_t whole = block.size() - block.size() % 2;
    // The first half of a surrogate pair waits for the second.
    if (!is_last && whole > 0 && (block[whole - (is_big ? 2 : 1)] & 0xfc) == 0xd8) whole -= 2;
    undecoded_ = block.substr(whole);
    block = from_utf16({block.data(), whole}, is_big);
  }
  while (is_at_start_ && block.starts_with("\xef\xbb\xbf")) block.erase(0, 3);
  is_at_start_ = is_at_start_ && block.empty();
  if (holds_a_return_) block.insert(0, "\r");
  holds_a_return_ = !is_last && block.ends_with('\r');
  while (holds_a_return_ && block.ends_with('\r')) block.pop_back();
  make_line_ends_plain(block);
  return block;
}

std::string decode_text(std::string bytes) { return TextDecoder().decode(std::move(bytes), true); }

std::string read_text_file(const std::string& path, Bytes most_bytes) {
  auto bytes = read_file(path == "-" ? "/dev/stdin" : path, most_bytes);
  if (!bytes) throw Error(fmt::format("cannot read {}", bytes.why().detail));
  return decode_text(std::move(bytes).value());
}

}  // namespace hiwater
