#pragma once

#include <array>
#include <cstdint>

#include "inject/core/modules.hpp"

namespace hiwater::inject {

/// Checks that memory is readable, during one stack walk. A walk from a hook sees consistent
/// frames, and skips the checks. A signal may interrupt a half-built or half-freed frame, so a walk
/// from a signal handler asks the kernel about each page.
class Readable {
 public:
  enum class At { call, signal };

  explicit Readable(At origin) : skips_checks_(origin == At::call) {}

  bool skips_checks() const { return skips_checks_; }

  /// For the rest of a walk that has had to guess.
  void check_from_now_on() { skips_checks_ = false; }

  bool operator()(std::uintptr_t address, std::size_t bytes = 8) {
    if (skips_checks_) return true;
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

  /// As `OtherThreadMemory::view`, but with no need for a copy.
  const char* view(const char* address, std::size_t bytes) {
    return (*this)(address, bytes) ? address : nullptr;
  }

 private:
  static constexpr std::uintptr_t page_bytes = 4096;  // Real pages may be larger.

  bool skips_checks_;
  std::array<std::uintptr_t, 31> pages_{};  // A cache of pages known to be readable.
};

}  // namespace hiwater::inject
