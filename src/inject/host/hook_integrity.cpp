#include "inject/host/hook_integrity.hpp"

#include "base/hash/mixing.hpp"
#include "inject/core/modules.hpp"

namespace hiwater::inject {

bool has_lost_a_hook() {
  constexpr std::size_t checked_bytes = 16;  // Enough for a jump after a branch target marker.
  static constinit std::atomic<const char*> mmap_hook = nullptr;
  static constinit std::atomic<const char*> munmap_hook = nullptr;
  static constinit std::atomic<std::uint64_t> first_hash = 0;
  if (!munmap_hook) {
    mmap_hook = static_cast<const char*>(find_symbol(own_module(), "mmap"));
    munmap_hook = static_cast<const char*>(find_symbol(own_module(), "munmap"));
  }
  const std::uint64_t hash =
      hash_of({mmap_hook, checked_bytes}, hash_of({munmap_hook, checked_bytes})) | 1U;
  std::uint64_t known = 0;
  return !first_hash.compare_exchange_strong(known, hash) && known != hash;
}

}  // namespace hiwater::inject
