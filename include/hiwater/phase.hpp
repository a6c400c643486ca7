#pragma once

#include <cstdint>
#include <string_view>

#include "hiwater/api.hpp"

namespace hiwater {

/// Names a part of a program, from construction to `stop` or destruction. If hiwater is measuring
/// the command, it reports time and memory for that part separately. Otherwise this does nothing.
class HIWATER_API Phase {
 public:
  explicit Phase(std::string_view name) noexcept;
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase();

  void stop() noexcept;

 private:
  std::uint64_t ticket_;
};

}  // namespace hiwater
