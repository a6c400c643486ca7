#include "inject/core/frame_tree.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "inject/core/memo.hpp"
#include "inject/core/own_file.hpp"

namespace hiwater::inject {
namespace {

using trace::Entry;
using trace::Offset;

// Address space counts against `ulimit -v`, so the file is not mapped whole. Each view is four
// times the last, and is made when it is first needed. None ever moves, and forks inherit them.
constexpr std::size_t first_view_bytes = std::size_t{2} << 20U;
std::array<std::atomic<char*>, 6> views;

char* address_of(std::size_t offset) {
  if (offset >= trace::most_stacks_bytes) return nullptr;
  std::size_t level = 0;
  std::size_t bytes = first_view_bytes;
  for (; offset + 2 * longest_text > bytes; bytes *= 4) ++level;
  char* view = views[level].load(std::memory_order_acquire);
  if (view) return view + offset;
  char* fresh = nullptr;
  with_own_file(trace::stacks_file, 0, O_RDWR,
                [&](const OwnFile& file) { fresh = file.map(bytes); });
  if (!fresh) return nullptr;
  if (!views[level].compare_exchange_strong(view, fresh)) ::munmap(fresh, bytes);
  return views[level] + offset;
}

Entry* entry_at(Offset offset) { return reinterpret_cast<Entry*>(address_of(offset)); }

Offset append(trace::StacksHeader& header, std::string_view content) {
  const auto size = static_cast<Offset>((sizeof(Entry) + content.size() + 7) / 8 * 8);
  Offset start = header.used;
  do {
    if (Offset claimed = header.claimed; start + size > claimed) {
      const Offset wanted = claimed + claimed / 2;
      if (start + size > trace::most_stacks_bytes) return 0;
      int error = ENOMEM;
      with_own_file(trace::stacks_file, 0, O_RDWR,
                    [&](const OwnFile& file) { error = file.claim(claimed, wanted); });
      if (error != 0) return 0;
      header.claimed.compare_exchange_strong(claimed, wanted);
    }
  } while (!header.used.compare_exchange_weak(start, start + size));
  Entry* entry = entry_at(start);
  if (!entry) return 0;
  entry->size = static_cast<std::uint32_t>(content.size());
  std::memcpy(entry + 1, content.data(), content.size());
  return start;
}

/// Of two that add the same content at once, the loser finds the winner's at its next try.
Offset find_or_add(std::string_view content) {
  trace::StacksHeader* header = frame_tree();
  if (!header) return 0;
  std::atomic<Offset>& bucket = header->buckets[hash_of(content) % header->buckets.size()];
  Offset own = 0;
  for (Offset first = bucket;;) {
    for (Offset at = first; at != 0;) {
      const Entry* entry = entry_at(at);
      if (!entry) return 0;
      if (std::string_view(reinterpret_cast<const char*>(entry + 1), entry->size) == content)
        return at;
      at = entry->next;
    }
    if (own == 0) own = append(*header, content);
    if (own == 0) return 0;
    entry_at(own)->next = first;
    if (bucket.compare_exchange_strong(first, own)) return own;
  }
}

}  // namespace

trace::StacksHeader* frame_tree() { return reinterpret_cast<trace::StacksHeader*>(address_of(0)); }

void charge_cpu_time(Offset stack, std::int64_t nanoseconds) {
  if (Entry* entry = stack != 0 ? entry_at(stack) : nullptr)
    __atomic_fetch_add(&entry->cpu_nanoseconds, nanoseconds, __ATOMIC_RELAXED);
}

Offset intern(std::string_view text) {
  return find_or_add({text.data(), std::min(text.size(), longest_text)});
}

Offset intern(const trace::Frame& frame) {
  return find_or_add({reinterpret_cast<const char*>(&frame), sizeof frame});
}

Offset intern(const trace::Call& call) {
  return find_or_add({reinterpret_cast<const char*>(&call), sizeof call});
}

}  // namespace hiwater::inject
