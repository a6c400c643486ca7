#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/text/text.hpp"

namespace hiwater {

/// Appends more of a file to the string. Returns false at the end of the file.
using AppendBlock = std::function<bool(std::string&)>;

/// The part of a file that has been read and not yet consumed.
class TextBuffer {
 public:
  explicit TextBuffer(AppendBlock append_block) : append_block_(std::move(append_block)) {}

  /// Valid until the next `fill`.
  std::string_view text() const { return std::string_view(buffer_).substr(consumed_); }
  /// Whether the file may go on after `text`.
  bool has_more() const { return has_more_; }
  /// The line of the file on which `text` starts.
  int line() const { return line_; }
  /// How many bytes of the file come before `text`.
  std::size_t offset() const { return discarded_ + consumed_; }
  /// For a reader that streams the rest of the file itself, past this buffer.
  const AppendBlock& append_block() const { return append_block_; }

  /// Reads until `text` has `bytes`, or the file ends.
  void fill(std::size_t bytes) {
    if (text().size() >= bytes || !has_more_) return;
    buffer_.erase(0, consumed_);
    discarded_ += std::exchange(consumed_, 0);
    while (has_more_ && buffer_.size() < bytes) has_more_ = append_block_(buffer_);
  }

  void consume(std::size_t bytes) {
    const std::string_view part = text().substr(0, bytes);
    line_ += count_line_feeds(part);
    consumed_ += part.size();
  }

 private:
  AppendBlock append_block_;
  std::string buffer_;
  std::size_t discarded_ = 0;  // Bytes that have left the buffer.
  std::size_t consumed_ = 0;   // Bytes at the start of the buffer.
  int line_ = 1;
  bool has_more_ = true;
};

}  // namespace hiwater
