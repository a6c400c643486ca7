#pragma once

#include <iconv.h>

#include <string>

#include "hiwater/error.hpp"

namespace hiwater {

/// Thrown for bytes that are not text in the file's encoding.
struct InvalidText : Error {
  using Error::Error;
};

/// Converts a file, block by block, to UTF-8 with LF line ends and no byte-order mark. The file is
/// UTF-8, unless it starts with the byte-order mark of UTF-16.
class TextDecoder {
 public:
  explicit TextDecoder(std::string source) : source_(std::move(source)) {}
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;
  ~TextDecoder();

  /// A character that the block ends in the middle of is kept for the next call.
  std::string decode(std::string block);

 private:
  std::string convert(std::string bytes);
  void normalise_line_ends(std::string& text);

  std::string source_;  // The file's name, for error messages.
  bool is_utf16_ = false;
  iconv_t converter_ = nullptr;
  std::string incomplete_character_;
  std::size_t bytes_seen_ = 0;
  bool is_after_carriage_return_ = false;
};

}  // namespace hiwater
