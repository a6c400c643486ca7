#pragma once

#include <string>

#include "base/text/units.hpp"

namespace hiwater {

/// A file as people save it, as UTF-8 with plain line ends: a BOM, UTF-16 and CRLF are all undone.
/// "-" is standard input. Throws if it cannot be read, or is longer than `most_bytes`.
std::string read_text_file(const std::string& path, Bytes most_bytes);

std::string decode_text(std::string bytes);

/// The same for a file that comes in blocks.
class TextDecoder {
 public:
  std::string decode(std::string block, bool is_last);

 private:
  enum class Encoding { unknown, utf8, utf16_little, utf16_big } encoding_ = Encoding::unknown;
  std::string undecoded_;
  bool is_at_start_ = true;
  bool holds_a_return_ = false;
};

}  // namespace hiwater
