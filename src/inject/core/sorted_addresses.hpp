#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>

namespace hiwater::inject {

/// An ordered set of addresses. It maps its own memory, since the target's malloc may be anything.
/// A zero-filled object is an empty set.
///
/// It is an array from the highest address down. The kernel hands out addresses in that order, so a
/// new one usually goes at the end.
class SortedAddresses {
 public:
  /// The highest address that is below `limit`, or 0.
  std::uintptr_t highest_below(std::uintptr_t limit) const {
    const std::uintptr_t* found = first_below(limit);
    return found == end() ? 0 : *found;
  }

  /// False when memory has run out.
  bool insert(std::uintptr_t address) {
    if (size_ == capacity_ && !grow()) return false;
    std::uintptr_t* place = first_below(address);
    std::memmove(place + 1, place, (end() - place) * sizeof address);
    *place = address;
    ++size_;
    return true;
  }

  void erase(std::uintptr_t address) {
    std::uintptr_t* place = first_below(address + 1);
    if (place == end() || *place != address) return;
    std::memmove(place, place + 1, (end() - place - 1) * sizeof address);
    --size_;
  }

  void clear() { size_ = 0; }

 private:
  std::uintptr_t* end() const { return addresses_ + size_; }

  std::uintptr_t* first_below(std::uintptr_t limit) const {
    return std::upper_bound(addresses_, end(), limit, std::greater());
  }

  bool grow() {
    const std::size_t capacity = capacity_ == 0 ? 512 : 2 * capacity_;
    void* memory = ::mmap(nullptr, capacity * sizeof *addresses_, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return false;
    const SortedAddresses old = *this;
    std::copy(old.addresses_, old.end(), static_cast<std::uintptr_t*>(memory));
    // The array before the capacity, since another thread may fork between the two stores.
    addresses_ = static_cast<std::uintptr_t*>(memory);
    std::atomic_signal_fence(std::memory_order_release);
    capacity_ = capacity;
    if (old.addresses_) ::munmap(old.addresses_, old.capacity_ * sizeof *addresses_);
    return true;
  }

  std::uintptr_t* addresses_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

}  // namespace hiwater::inject
