#include "inject/host/footprint.hpp"

#include <algorithm>
#include <climits>

#include "inject/core/modules.hpp"
#include "inject/host/python_allocator.hpp"

namespace hiwater::inject {

std::uint64_t malloc_footprint_of(void* block, std::size_t bytes) {
  static constinit Next<void*(std::size_t)> allocate("malloc");
  static constinit Next<std::size_t(void*)> usable_size("malloc_usable_size");
  static constinit Next<const char*()> glibc_version("gnu_get_libc_version");
  static std::atomic<int> header_bytes = INT_MIN;  // -1 if the allocator cannot be asked.
  if (header_bytes.load(std::memory_order_relaxed) == INT_MIN) {
    const link_map* allocator = module_at(allocate.address()).map;
    const int header = allocator == module_at(glibc_version.address()).map ? sizeof bytes : 0;
    header_bytes = allocator == module_at(usable_size.address()).map ? header : -1;
  }
  return header_bytes < 0 ? bytes : std::max(usable_size(block), bytes) + header_bytes;
}

std::uint64_t footprint_of(trace::Source source, void* block, std::size_t bytes) {
  if (source == trace::Source::arrow_heap) return bytes;
  if (source == trace::Source::python_heap) return python_footprint_of(bytes);
  return malloc_footprint_of(block, bytes);
}

}  // namespace hiwater::inject
