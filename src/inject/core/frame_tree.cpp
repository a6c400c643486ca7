#include "inject/core/frame_tree.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/hash/mixing.hpp"
#include "inject/core/scoped_file.hpp"

namespace hiwater::inject {
namespace {

using trace::Entry;
using trace::Offset;

// Address space counts against `ulimit -v`, so the file is not mapped whole. Each view maps the
// start of the file, is four times the size of the previous view, and is made when first needed.
// Views never move, and forks inherit them.
constexpr std::size_t first_view_bytes = std::size_t{2} << 20U;
std::array<std::atomic<char*>, 6> tree_views;

char* tree_address_of(std::size_t offset) {
  if (offset >= trace::max_stacks_bytes) return nullptr;
  std::size_t level = 0;
  std::size_t bytes = first_view_bytes;
  for (; offset + 2 * max_text_bytes > bytes; bytes *= 4) ++level;
  char* view = tree_views[level].load(std::memory_order_acquire);
  if (view) return view + offset;
  char* new_view = nullptr;
  with_trace_file(trace::stacks_file, 0, O_RDWR,
                  [&](const ScopedFile& file) { new_view = file.map(bytes); });
  if (!new_view) return nullptr;
  if (!tree_views[level].compare_exchange_strong(view, new_view)) ::munmap(new_view, bytes);
  return tree_views[level] + offset;
}

Entry* entry_at(Offset offset) { return reinterpret_cast<Entry*>(tree_address_of(offset)); }

Offset append_entry(trace::StacksHeader& header, std::string_view content) {
  const auto size = static_cast<Offset>((sizeof(Entry) + content.size() + 7) / 8 * 8);
  Offset start = header.used;
  do {
    if (Offset claimed = header.claimed; start + size > claimed) {
      const Offset wanted = claimed + claimed / 2;
      if (start + size > trace::max_stacks_bytes) return 0;
      int error = ENOMEM;
      with_trace_file(trace::stacks_file, 0, O_RDWR,
                      [&](const ScopedFile& file) { error = file.reserve_space(claimed, wanted); });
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

/// If two threads add the same content at once, the one whose compare-and-swap fails finds the
/// other's entry when it retries.
Offset find_or_add(std::string_view content) {
  trace::StacksHeader* header = frame_tree();
  if (!header) return 0;
  std::atomic<Offset>& bucket = header->buckets[hash_of(content) % header->buckets.size()];
  Offset new_entry = 0;
  for (Offset first = bucket;;) {
    for (Offset at = first; at != 0;) {
      const Entry* entry = entry_at(at);
      if (!entry) return 0;
      if (std::string_view(reinterpret_cast<const char*>(entry + 1), entry->size) == content)
        return at;
      at = entry->next;
    }
    if (new_entry == 0) new_entry = append_entry(*header, content);
    if (new_entry == 0) return 0;
    entry_at(new_entry)->next = first;
    if (bucket.compare_exchange_strong(first, new_entry)) return new_entry;
  }
}

}  // namespace

trace::StacksHeader* frame_tree() {
  return reinterpret_cast<trace::StacksHeader*>(tree_address_of(0));
}

Offset intern(std::string_view text) {
  return find_or_add({text.data(), std::min(text.size(), max_text_bytes)});
}

Offset intern(const trace::CodeFile& file) {
  return find_or_add({reinterpret_cast<const char*>(&file), sizeof file});
}

Offset intern(const trace::Frame& frame) {
  return find_or_add({reinterpret_cast<const char*>(&frame), sizeof frame});
}

Offset intern(const trace::Call& call) {
  return find_or_add({reinterpret_cast<const char*>(&call), sizeof call});
}

}  // namespace hiwater::inject
