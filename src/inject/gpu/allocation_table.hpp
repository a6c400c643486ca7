#pragma once

#include <cstdint>

#include "inject/core/sorted_addresses.hpp"
#include "inject/core/table.hpp"
#include "inject/gpu/recorder.hpp"
#include "inject/gpu/shared_file.hpp"

namespace hiwater::inject {

/// One process's GPU allocations. The individual allocations are private to the process. Their
/// totals by stack are in the shared file, whose lock every call needs. Valid when zero-filled.
class AllocationTable {
 public:
  SharedFile& file() { return file_; }

  /// Finds or creates the key's `StackEntry`. Returns its offset, or 0 if the file has no room.
  trace::Offset entry_for(const trace::StackKey& wanted);

  const Allocation* find(std::uint64_t key) { return allocations_.find(key); }

  /// The allocation whose memory has this device address, directly or through a mapping. May be
  /// null.
  const Allocation* backing_of(std::uint64_t address);

  /// Makes an allocation that belongs to no pool that pool's. `key` must be tracked.
  void give_to_pool(std::uint64_t key, trace::Pool pool);

  void add(const Allocation& allocation);

  /// These five implement the `record_*` functions of recorder.hpp, which describes them.
  void add_view(const Allocation& view);
  void retain(std::uint64_t key);
  Allocation release(std::uint64_t key);
  void destroy(std::uint64_t key);
  void destroy_all_of(std::uint64_t owner);

 private:
  struct StackOffset {
    std::uint64_t key;
    trace::Offset offset;
  };

  struct CreatorCount {
    std::uint64_t key;
    std::int64_t count;
  };

  bool insert(const Allocation& allocation);
  void erase(Allocation* allocation);
  void change_owned(const Allocation& allocation, int sign);

  SharedFile file_;
  Table<Allocation> allocations_;
  SortedAddresses range_keys_;  // Of the pointers and mappings in `allocations_`.
  Table<StackOffset> stacks_;
  Table<CreatorCount> creator_counts_;
};

}  // namespace hiwater::inject
