#pragma once

#include <sys/mman.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hiwater::inject {

/// Whether a forked child inherits a table's memory. `absent` means MADV_DONTFORK.
enum class InForks { absent, inherited };

/// An open-addressing hash table of entries with a non-zero `key`. It maps its own memory, since
/// the target's malloc may be anything. A zero-filled object is an empty table.
template <class Entry, InForks in_forks = InForks::absent>
class Table {
 public:
  Entry* find(std::uint64_t key) {
    if (capacity_ == 0) return nullptr;
    Entry* slot = slot_for(key);
    return slot->key != 0 ? slot : nullptr;
  }

  /// False when memory has run out.
  bool put(const Entry& entry) {
    if (2 * (size_ + 1) > capacity_ && !grow()) return false;
    Entry* slot = slot_for(entry.key);
    if (slot->key == 0) ++size_;
    *slot = entry;
    return true;
  }

  /// Backward-shift deletion: later entries move into the gap, so that no tombstones accumulate.
  void erase(Entry* entry) {
    const std::size_t mask = capacity_ - 1;
    auto gap = static_cast<std::size_t>(entry - slots_);
    for (std::size_t at = (gap + 1) & mask; slots_[at].key != 0; at = (at + 1) & mask) {
      if (((at - home_slot(slots_[at].key)) & mask) < ((at - gap) & mask)) continue;
      slots_[gap] = slots_[at];
      gap = at;
    }
    slots_[gap].key = 0;
    --size_;
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t at = 0; at < capacity_; ++at) {
      if (slots_[at].key != 0) visit(slots_[at]);
    }
  }

  /// Visits every entry. `try_erase(entry)` returns true if and only if it has erased the entry.
  template <class TryErase>
  void sweep(TryErase try_erase) {
    for (std::size_t at = 0; at < capacity_; ++at) {
      while (slots_[at].key != 0 && try_erase(slots_[at])) continue;
    }
  }

 private:
  std::size_t home_slot(std::uint64_t key) const {
    return (key * 0x9e3779b97f4a7c15U) >> (1U + __builtin_clzll(capacity_));
  }

  Entry* slot_for(std::uint64_t key) {
    std::size_t at = home_slot(key);
    while (slots_[at].key != 0 && slots_[at].key != key) at = (at + 1) & (capacity_ - 1);
    return &slots_[at];
  }

  bool grow() {
    const std::size_t capacity = capacity_ == 0 ? 256 : 2 * capacity_;
    void* memory = ::mmap(nullptr, capacity * sizeof(Entry), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return false;
    if (in_forks == InForks::absent) ::madvise(memory, capacity * sizeof(Entry), MADV_DONTFORK);
    const Table old = *this;
    Table larger;
    larger.slots_ = static_cast<Entry*>(memory);
    larger.capacity_ = capacity;
    for (std::size_t at = 0; at < old.capacity_; ++at) {
      if (old.slots_[at].key != 0) *larger.slot_for(old.slots_[at].key) = old.slots_[at];
    }
    // The slots before the capacity, since another thread may fork between the two stores.
    std::atomic_signal_fence(std::memory_order_release);
    slots_ = larger.slots_;
    std::atomic_signal_fence(std::memory_order_release);
    capacity_ = capacity;
    if (old.slots_) ::munmap(old.slots_, old.capacity_ * sizeof(Entry));
    return true;
  }

  Entry* slots_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

}  // namespace hiwater::inject
