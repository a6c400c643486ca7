#include "base/files/text_stream.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/files/read_file.hpp"

namespace hiwater {
namespace {

constexpr std::size_t stream_block_bytes = 32 * kib;

}  // namespace

TextStream::TextStream(const std::string& path)
    : path_(path),
      file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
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
  return {block.data(), filled};
}

bool TextStream::append_to(std::string& text) {
  const std::size_t before = text.size();
  while (!has_ended_ && text.size() == before) {
    std::string block;
    if (!gunzip_ || gunzip_->needs_input()) {
      block = read_block();
      has_ended_ = block.empty();
      if (std::exchange(is_at_start_, false) && is_gzip(block)) gunzip_.emplace(path_);
      if (gunzip_) gunzip_->feed(std::exchange(block, {}));
    }
    if (gunzip_ && has_ended_) gunzip_->require_complete();
    if (gunzip_ && !has_ended_) block = gunzip_->decompress(stream_block_bytes);
    text += decoder_.decode(std::move(block), has_ended_);
  }
  return text.size() > before;
}

std::size_t TextStream::expected_size() const {
  struct stat status {};
  return !gunzip_ && ::fstat(file_.number(), &status) == 0 ? status.st_size : 0;
}

}  // namespace hiwater
