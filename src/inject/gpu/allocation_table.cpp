#include "inject/gpu/allocation_table.hpp"

#include <algorithm>
#include <cerrno>

namespace hiwater::inject {
namespace {

constexpr std::array range_kinds{HandleKind::pointer, HandleKind::mapping};

bool is_range_key(std::uint64_t key) {
  return std::ranges::count(range_kinds, kind_of_key(key)) > 0;
}

}  // namespace

bool AllocationTable::insert(const Allocation& allocation) {
  if (is_range_key(allocation.key) && !allocations_.find(allocation.key) &&
      !range_keys_.insert(allocation.key))
    return false;
  return allocations_.put(allocation);
}

void AllocationTable::erase(Allocation* allocation) {
  range_keys_.erase(allocation->key);
  allocations_.erase(allocation);
}

const Allocation* AllocationTable::backing_of(std::uint64_t address) {
  for (const HandleKind kind : range_kinds) {
    const std::uint64_t key = key_of(kind, address);
    const Allocation* range = allocations_.find(range_keys_.highest_below(key + 1));
    if (range && key < range->key + range->bytes)
      return range->base != 0 ? find(range->base) : range;
  }
  return nullptr;
}

void AllocationTable::give_to_pool(std::uint64_t key, trace::Pool pool) {
  Allocation& allocation = *allocations_.find(key);
  if (allocation.stack == 0 || allocation.references == 0) return;
  trace::StackKey stack_key = file_.at<trace::StackEntry>(allocation.stack).key;
  if (!stack_key.is_plain_buffer()) return;
  stack_key.pool = pool;
  const trace::Offset entry = entry_for(stack_key);
  if (entry == 0) return;
  const auto bytes = static_cast<std::int64_t>(allocation.bytes);
  change_owned(allocation, -1);
  file_.change_live(file_.at<trace::StackEntry>(allocation.stack), {-bytes, -1});
  allocation.stack = entry;
  change_owned(allocation, +1);
  file_.change_live(file_.at<trace::StackEntry>(entry), {bytes, 1});
}

trace::Offset AllocationTable::entry_for(const trace::StackKey& wanted) {
  const auto& [stack, device, tier, pool, api] = wanted;
  std::uint64_t key = 1;
  for (const unsigned part :
       {unsigned(api), unsigned(tier), unsigned(pool), unsigned(device.is_opencl)})
    key = key << 4U | part;
  key = (key << 8U | device.index) << 32U | stack;
  if (const StackOffset* known = stacks_.find(key)) return known->offset;
  const trace::Offset offset = file_.append(sizeof(trace::StackEntry));
  if (offset == 0) return 0;
  file_.at<trace::StackEntry>(offset) = {file_.header().stacks, file_.own_process(), wanted};
  file_.header().stacks = offset;  // Last, so that a kill leaves no partial entry in the list.
  stacks_.put({key, offset});
  return offset;
}

void AllocationTable::change_owned(const Allocation& allocation, int sign) {
  auto& stack = file_.at<trace::StackEntry>(allocation.stack);
  CreatorCount* creator_count = creator_counts_.find(allocation.creator);
  const std::int64_t count = (creator_count ? creator_count->count : 0) + sign;
  if (count > 0) {
    creator_counts_.put({allocation.creator, count});
  } else if (creator_count) {
    creator_counts_.erase(creator_count);
  }
  stack.max_owned_per_creator = std::max(stack.max_owned_per_creator, count);
  trace::Amount& owned = stack.owned;
  owned = {owned.bytes + sign * static_cast<std::int64_t>(allocation.bytes), owned.count + sign};
}

void AllocationTable::add(const Allocation& allocation) {
  destroy(allocation.key);  // A reused address means that we missed its free.
  if (allocation.stack == 0 && !allocation.is_unsized) return;
  if (!insert(allocation)) return mark_dropped(ENOMEM);
  if (allocation.is_unsized) {
    ++file_.header().unfreed_unsized;
    return;
  }
  change_owned(allocation, +1);
  file_.change_live(file_.at<trace::StackEntry>(allocation.stack),
                    {static_cast<std::int64_t>(allocation.bytes), 1});
}

void AllocationTable::add_view(const Allocation& view) {
  retain(view.base);
  if (!insert(view)) mark_dropped(ENOMEM);
}

void AllocationTable::retain(std::uint64_t key) {
  Allocation* allocation = allocations_.find(key);
  if (allocation && allocation->references++ == 0) change_owned(*allocation, +1);
}

Allocation AllocationTable::release(std::uint64_t key) {
  Allocation* allocation = allocations_.find(key);
  if (!allocation || allocation->references == 0) return {};
  const Allocation known = *allocation;
  if (--allocation->references > 0) return known;
  if (known.base != 0) {
    erase(allocation);
    release(known.base);
  } else if (known.is_unsized) {
    destroy(key);
  } else {
    change_owned(known, -1);
    if (!known.awaits_destructor) destroy(key);
  }
  return known;
}

void AllocationTable::destroy(std::uint64_t key) {
  Allocation* allocation = allocations_.find(key);
  if (!allocation) return;
  if (allocation->is_unsized) {
    --file_.header().unfreed_unsized;
  } else if (allocation->base == 0) {
    if (allocation->references > 0) change_owned(*allocation, -1);
    file_.change_live(file_.at<trace::StackEntry>(allocation->stack),
                      {-static_cast<std::int64_t>(allocation->bytes), -1});
  }
  erase(allocation);
}

void AllocationTable::destroy_all_of(std::uint64_t owner) {
  allocations_.sweep([&](const Allocation& allocation) {
    if (allocation.owner != owner) return false;
    destroy(allocation.key);
    return true;
  });
}

}  // namespace hiwater::inject
