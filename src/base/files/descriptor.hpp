#pragma once

#include <unistd.h>

#include <utility>

namespace hiwater {

/// Owns a file descriptor, and closes it on destruction.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  /// Gives up the descriptor without closing it.
  void release() { number_ = -1; }

 private:
  int number_ = -1;
};

}  // namespace hiwater
