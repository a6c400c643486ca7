#pragma once

#include <cstdint>

/// A chain of dependent steps of about 1 ns each, which is the same code under either harness.
[[gnu::noinline]] inline std::uint64_t chain(std::uint64_t value, std::int64_t steps) {
  for (; steps > 0; --steps) value = value * 6364136223846793005U + 1;
  return value;
}
