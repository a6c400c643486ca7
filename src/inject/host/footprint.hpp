#pragma once

// A block's footprint is its size with the allocator's rounding and header, which dominate tiny
// blocks.

#include <cstddef>
#include <cstdint>

#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// For a live block from `malloc` or its kin. It is `bytes` if the allocator cannot be asked.
std::uint64_t malloc_footprint_of(void* block, std::size_t bytes);

/// For a live heap block from any source.
std::uint64_t footprint_of(trace::Source source, void* block, std::size_t bytes);

}  // namespace hiwater::inject
