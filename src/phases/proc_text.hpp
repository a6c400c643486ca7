#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

namespace hiwater::phases {

/// A small /proc file, read without allocating. Long lines are cut. An unreadable file is empty.
class ProcText {
 public:
  explicit ProcText(const char* path) {
    const int file = ::open(path, O_RDONLY | O_CLOEXEC);
    constexpr std::size_t longest_line = 128;  // The list of a user's groups can fill kibibytes.
    std::size_t size = 0;
    std::size_t column = 0;
    for (bool may_have_more = file >= 0; may_have_more;) {
      const std::size_t room = text_.size() - 1 - size;
      const std::span part(&text_[size], std::max<ssize_t>(::read(file, &text_[size], room), 0));
      for (const char c : part) {
        column = c == '\n' ? 0 : column + 1;
        if (column <= longest_line) text_[size++] = c;
      }
      may_have_more = part.size() == room && room > 0;
    }
    text_[size] = '\0';
    if (file >= 0) ::close(file);
  }

  bool is_empty() const { return text_[0] == '\0'; }

  /// The text after the key and its tabs, or "".
  const char* after(const char* key) const {
    const char* found = std::strstr(text_.data(), key);
    return found ? found + std::strlen(key) + std::strspn(found + std::strlen(key), "\t") : "";
  }

  std::int64_t number_after(const char* key) const { return std::strtoll(after(key), nullptr, 10); }

 private:
  std::array<char, 4096> text_;
};

}  // namespace hiwater::phases
