#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace hiwater::phases {

/// A small file of /proc, read with no allocation. One that cannot be read is empty.
class ProcText {
 public:
  explicit ProcText(const char* path) {
    const int file = ::open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? 0 : ::read(file, text_.data(), text_.size() - 1);
    text_[size > 0 ? size : 0] = '\0';
    if (file >= 0) ::close(file);
  }

  bool is_empty() const { return text_[0] == '\0'; }

  /// What follows the key and its tab, or an empty text.
  const char* after(const char* key) const {
    const char* found = std::strstr(text_.data(), key);
    return found ? found + std::strlen(key) + std::strspn(found + std::strlen(key), "\t") : "";
  }

  std::int64_t number_after(const char* key) const { return std::strtoll(after(key), nullptr, 10); }

 private:
  std::array<char, 4096> text_;
};

}  // namespace hiwater::phases
