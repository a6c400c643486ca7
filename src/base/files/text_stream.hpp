#pragma once

#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/files/gzip.hpp"
#include "base/files/text_file.hpp"

namespace hiwater {

/// A file of any length, a block at a time, as `decode_text` gives it. It may be compressed by
/// gzip.
class TextStream {
 public:
  /// "-" is standard input. Throws if it cannot be read.
  explicit TextStream(const std::string& path);

  /// False at the end.
  bool append_to(std::string& text);

  /// About how long the text is, or 0 if that is not known.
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
