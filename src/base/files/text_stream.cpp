#include "base/files/text_stream.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/files/read_file.hpp"

namespace hiwater {
namespace {

constexpr std::size_t stream_block_bytes = 32 * kib;

// Limits on gzip files. Results, and logs with timestamps, expand far less; deflate allows 1,032.
constexpr Bytes max_expansion = 200;
constexpr Bytes bytes_allowed_at_any_expansion = 16 * mib;
constexpr Bytes max_decompressed_input_bytes = 256 * mib;

}  // namespace

TextStream::TextStream(const std::string& path)
    : path_(path),
      file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      decoder_(path) {
  if (!file_) throw Error(fmt::format("cannot read {}: {}", path_, system_message()));
}

std::string TextStream::read_block() {
  std::array<char, stream_block_bytes> block;
  std::size_t filled = 0;
  while (filled < block.size() && !file_has_ended_) {
    const ssize_t count = ::read(file_.number(), &block[filled], block.size() - filled);
    if (count < 0 && errno != EINTR)
      throw Error(fmt::format("cannot read {}: {}", path_, system_message()));
    file_has_ended_ = count == 0;
    filled += count > 0 ? count : 0;
  }
  file_bytes_ += static_cast<Bytes>(filled);
  return {block.data(), filled};
}

/// Shorter than a whole block only at the end of the file.
std::string TextStream::read_decompressed_block() {
  if (!gunzip_) {
    const bool is_first = file_bytes_ == 0;
    std::string block = read_block();
    if (!is_first || !is_gzip(block)) return block;
    gunzip_.emplace(path_).feed(std::move(block));
  }
  std::string block;
  while (block.size() < stream_block_bytes && !(gunzip_->needs_input() && file_has_ended_)) {
    if (gunzip_->needs_input()) gunzip_->feed(read_block());
    block += gunzip_->decompress(stream_block_bytes - block.size());
  }
  if (block.empty()) gunzip_->require_complete();
  decompressed_bytes_ += std::ssize(block);
  if (decompressed_bytes_ > std::max(bytes_allowed_at_any_expansion, max_expansion * file_bytes_)) {
    throw Error(fmt::format("{}: its gzip data expands more than {} times", path_, max_expansion),
                "if that is right, pipe it through zcat");
  }
  return block;
}

bool TextStream::append_to(std::string& text) {
  const Bytes max_bytes = gunzip_ ? max_decompressed_input_bytes : max_input_bytes;
  // Checked ahead, so that the string never doubles its capacity past the limit.
  if (std::ssize(text) + Bytes{2 * stream_block_bytes} > max_bytes) {
    throw Error(fmt::format("cannot read {}: longer than {}", path_, format_bytes(max_bytes)),
                gunzip_ ? "pipe it through zcat" : "split it");
  }
  for (const std::size_t before = text.size(); text.size() == before;) {
    std::string block = read_decompressed_block();
    if (block.empty()) return false;
    if (first_bytes_.empty()) first_bytes_ = block;
    text += decoder_.decode(std::move(block));
  }
  return true;
}

std::string read_text_file(const std::string& path, Bytes max_bytes) {
  TextStream stream(path);
  std::string text;
  while (stream.append_to(text)) {
    if (std::ssize(text) > max_bytes)
      throw Error(fmt::format("cannot read {}: longer than {} bytes", path, max_bytes));
  }
  return text;
}

}  // namespace hiwater
