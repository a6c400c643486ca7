#pragma once

#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/files/gzip.hpp"
#include "base/files/text_decoder.hpp"
#include "base/text/units.hpp"

namespace hiwater {

/// Reads a text file of any length block by block, as UTF-8 with LF line ends. A gzip file is
/// decompressed on the way.
class TextStream {
 public:
  /// "-" is standard input. Throws if the file cannot be opened.
  explicit TextStream(const std::string& path);

  /// Appends the next block to `text`. Returns false at the end of the file. Throws if `text` has
  /// grown past what may be held in memory, or if the file is a decompression bomb.
  bool append_to(std::string& text);

  /// The first block, decompressed but not converted to UTF-8, to tell what an unreadable file is.
  const std::string& first_bytes() const { return first_bytes_; }

 private:
  std::string read_block();
  std::string read_decompressed_block();

  std::string path_;
  Descriptor file_;
  std::optional<Gunzip> gunzip_;
  TextDecoder decoder_;
  std::string first_bytes_;
  Bytes file_bytes_ = 0;
  Bytes decompressed_bytes_ = 0;
  bool file_has_ended_ = false;
};

/// The most of an uncompressed file that is held in memory at a time. A gzip file's limit is lower.
constexpr Bytes max_input_bytes = 2 * gib;

/// All of a `TextStream`. Throws if it is longer than `max_bytes`.
std::string read_text_file(const std::string& path, Bytes max_bytes);

}  // namespace hiwater
