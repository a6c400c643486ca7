#include "base/files/text_decoder.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdint>
#include <utility>

namespace hiwater {
namespace {

bool is_ascii(std::string_view bytes) {
  unsigned char all_bits = 0;
  for (const char byte : bytes) all_bits |= static_cast<unsigned char>(byte);
  return all_bits < 0x80;
}

}  // namespace

TextDecoder::~TextDecoder() {
  if (converter_) ::iconv_close(converter_);
}

std::string TextDecoder::convert(std::string bytes) {
  const char* encoding = is_utf16_ ? "UTF-16" : "UTF-8";
  if (!converter_) converter_ = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
    converter_ = nullptr;
    throw Error(fmt::format("{}: this system cannot decode {}", source_, encoding),
                "save it as UTF-8");
  }
  std::string text(2 * bytes.size(), '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  if (::iconv(converter_, &input, &input_left, &output, &output_left) == SIZE_MAX &&
      errno == EILSEQ) {
    throw InvalidText(
        fmt::format("{}: the byte 0x{:02x} at offset {} is not valid {}", source_,
                    static_cast<unsigned char>(*input), bytes_seen_ - input_left, encoding),
        "save it as UTF-8; `iconv -c -t UTF-8` drops such bytes");
  }
  incomplete_character_.assign(input, input_left);
  text.resize(text.size() - output_left);
  return text;
}

/// Any number of CRs, with or without an LF after them, become one LF.
void TextDecoder::normalise_line_ends(std::string& text) {
  if (!is_after_carriage_return_ && text.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  for (const char character : text) {
    const bool ends_line = character == '\r' || character == '\n';
    if (!(ends_line && is_after_carriage_return_)) text[kept++] = ends_line ? '\n' : character;
    is_after_carriage_return_ = character == '\r';
  }
  text.resize(kept);
}

std::string TextDecoder::decode(std::string block) {
  const bool is_first = bytes_seen_ == 0;
  if (is_first) is_utf16_ = block.starts_with("\xff\xfe") || block.starts_with("\xfe\xff");
  bytes_seen_ += block.size();
  block.insert(0, std::exchange(incomplete_character_, {}));
  // ASCII needs no conversion, and `iconv` would double the time of reading a large log.
  if (is_utf16_ || !is_ascii(block)) block = convert(std::move(block));
  while (is_first && block.starts_with("\ufeff")) block.erase(0, std::string_view("\ufeff").size());
  normalise_line_ends(block);
  return block;
}

}  // namespace hiwater
