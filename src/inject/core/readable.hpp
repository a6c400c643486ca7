#pragma once

#include <array>
#include <cstdint>

#include "inject/core/modules.hpp"

namespace hiwater::inject {

/// Whether memory can be read, for one walk of a stack. At a call all is in order, and is trusted.
/// A signal may come while a frame is half made or half freed, so then the kernel is asked.
class Readable {
 public:
  enum class At { call, signal };

  explicit Readable(At moment) : is_trusting_(moment == At::call) {}

  bool is_trusting() const { return is_trusting_; }

  bool operator()(std::uintptr_t address, std::size_t bytes = 8) {
    if (is_trusting_) return true;
    if (address < page_bytes || address + bytes < address) return false;
    for (std::uintptr_t page = address / page_bytes; page * page_bytes < address + bytes; ++page) {
      std::uintptr_t& known = pages_[page % pages_.size()];
      if (known != page && !is_readable(page * page_bytes)) return false;
      known = page;
    }
    return true;
  }

  bool operator()(const char* address, std::size_t bytes = 8) {
    return (*this)(reinterpret_cast<std::uintptr_t>(address), bytes);
  }

 private:
  static constexpr std::uintptr_t page_bytes = 4096;  // Or a part of one.

  bool is_trusting_;
  std::array<std::uintptr_t, 31> pages_{};
};

}  // namespace hiwater::inject
