#pragma once

#include <cstdint>

#include "inject/core/table.hpp"
#include "inject/gpu/recorder.hpp"
#include "inject/gpu/shared_file.hpp"

namespace hiwater::inject {

/// One process's allocations. The single ones are private to it; their totals by stack are in the
/// shared file, whose lock every call here needs. All zero bytes are empty books.
class AllocationTable {
 public:
  SharedFile& file() { return file_; }

  /// 0 if there is no room.
  trace::Offset entry_for(const trace::StackKey& wanted);

  /// Null if there is none.
  const Allocation* find(std::uint64_t key) { return allocations_.find(key); }

  void add(const Allocation& allocation);

  void add_view(const Allocation& view);
  void retain(std::uint64_t key);
  Allocation release(std::uint64_t key);
  void destroy(std::uint64_t key);
  void destroy_all_of(std::uint64_t owner);

 private:
  struct Placed {
    std::uint64_t key;
    trace::Offset offset;
  };

  struct Made {
    std::uint64_t key;
    std::int64_t count;
  };

  void change_owned(const Allocation& allocation, int sign);

  SharedFile file_;
  Table<Allocation> allocations_;
  Table<Placed> stacks_;
  Table<Made> made_;
};

}  // namespace hiwater::inject
