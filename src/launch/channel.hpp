#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// One end of a socket that carries whole structs between a process and its fork.
class Channel {
 public:
  explicit Channel(Descriptor socket = {}) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.number(); }

  /// Errors are ignored: the next `receive` detects a peer that has gone.
  template <class Message>
  void send(const Message& message) const {
    static_assert(std::is_trivially_copyable_v<Message>);
    while (::send(descriptor(), &message, sizeof message, MSG_NOSIGNAL) < 0 && errno == EINTR)
      continue;
  }

  /// Blocks. Returns nothing if the peer has gone.
  template <class Message>
  std::optional<Message> receive() const {
    Message message;
    ssize_t size = 0;
    while ((size = ::recv(descriptor(), &message, sizeof message, 0)) < 0 && errno == EINTR)
      continue;
    return size == sizeof message ? std::optional(message) : std::nullopt;
  }

  /// Sends text of any length. The peer must already know the length, and call `receive_text`.
  void send_text(std::string_view text) const {
    for (std::size_t at = 0; at < text.size(); at += max_chunk_bytes) {
      const std::string_view chunk = text.substr(at, max_chunk_bytes);
      while (::send(descriptor(), chunk.data(), chunk.size(), MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
    }
  }

  std::optional<std::string> receive_text(std::size_t length) const {
    std::string text(length, 0);
    for (std::size_t at = 0; at < length;) {
      const ssize_t size = ::recv(descriptor(), &text[at], length - at, 0);
      if (size == 0 || (size < 0 && errno != EINTR)) return std::nullopt;
      if (size > 0) at += std::size_t(size);
    }
    return text;
  }

 private:
  static constexpr std::size_t max_chunk_bytes = 2048;  // It fits the smallest socket buffer.

  Descriptor socket_;
};

}  // namespace hiwater
