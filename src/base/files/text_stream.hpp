#pragma once

#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/files/gzip.hpp"
#include "base/files/text_file.hpp"

namespace hiwater {

/// Reads a text file of any length block by block, as UTF-8 with LF line ends. A gzip file is
/// decompressed on the way.
class TextStream {
 public:
  /// "-" is standard input. Throws if the file cannot be opened.
  explicit TextStream(const std::string& path);

  /// Appends the next block to `text`. Returns false at the end of the file.
  bool append_to(std::string& text);

  /// The approximate length of the text in bytes, or 0 if unknown, as for gzip or a pipe.
  std::size_t expected_size() const;

 private:
  std::string read_block();

  std::string path_;
  Descriptor file_;
  std::optional<Gunzip> gunzip_;
  TextDecoder decoder_;
  bool is_at_start_ = true;
  bool file_has_ended_ = false;
  bool has_ended_ = false;
};

}  // namespace hiwater
