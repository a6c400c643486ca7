#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace simulated {

/// A device's address space. Like a real one, it hands a freed address out again at once.
class DeviceMemory {
 public:
  static constexpr std::size_t capacity = std::size_t{16} << 30U;

  /// 0 when the device is full.
  std::uintptr_t allocate(std::size_t bytes, bool is_managed = false) {
    const std::lock_guard lock(mutex_);
    if (bytes > capacity - used_) return 0;
    if (unused_.empty()) unused_.push_back(next_ += capacity);
    const std::uintptr_t address = unused_.back();
    unused_.pop_back();
    sizes_[address] = bytes;
    used_ += bytes;
    if (is_managed) managed_.insert(address);
    return address;
  }

  bool free(std::uintptr_t address) {
    const std::lock_guard lock(mutex_);
    const auto found = sizes_.find(address);
    if (found == sizes_.end()) return false;
    used_ -= found->second;
    managed_.erase(address);
    unused_.push_back(address);
    sizes_.erase(found);
    return true;
  }

  std::size_t used() {
    const std::lock_guard lock(mutex_);
    return used_;
  }

  std::size_t managed() {
    const std::lock_guard lock(mutex_);
    std::size_t bytes = 0;
    for (const std::uintptr_t address : managed_) bytes += sizes_[address];
    return bytes;
  }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, std::size_t> sizes_;
  std::vector<std::uintptr_t> unused_;
  std::set<std::uintptr_t> managed_;
  std::uintptr_t next_ = 0;
  std::size_t used_ = 0;
};

inline std::size_t pitch_for(std::size_t width) { return (width + 511) / 512 * 512; }

}  // namespace simulated
