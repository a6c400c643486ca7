#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <optional>
#include <type_traits>

#include "base/descriptor.hpp"

namespace hiwater {

/// One end of a socket that carries whole structs between a process and its fork.
class Channel {
 public:
  explicit Channel(Descriptor socket = {}) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.number(); }

  /// A peer that has gone shows at the next `receive`.
  template <class Message>
  void send(const Message& message) const {
    static_assert(std::is_trivially_copyable_v<Message>);
    while (::send(descriptor(), &message, sizeof message, MSG_NOSIGNAL) < 0 && errno == EINTR)
      continue;
  }

  /// Waits. Empty when the peer has gone.
  template <class Message>
  std::optional<Message> receive() const {
    Message message;
    ssize_t size = 0;
    while ((size = ::recv(descriptor(), &message, sizeof message, 0)) < 0 && errno == EINTR)
      continue;
    return size == sizeof message ? std::optional(message) : std::nullopt;
  }

 private:
  Descriptor socket_;
};

}  // namespace hiwater
