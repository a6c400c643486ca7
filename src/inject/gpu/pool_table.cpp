#include "inject/gpu/pool_table.hpp"

#include <cerrno>

namespace hiwater::inject {

using trace::StackEntry;

namespace {

bool is_cuda_traced(const trace::Header& header) {
  return header.attached[std::size_t(trace::Api::cuda)] &&
         !header.caveats[std::size_t(trace::Caveat::yielded_to_profiler)];
}

}  // namespace

void PoolTable::add(AllocationTable& table, PoolBlock block, trace::Offset stack) {
  remove(table, block.key);  // A reused key means that we missed its free.
  const Allocation* segment = table.find(key_of(HandleKind::pointer, block.address));
  if (segment) add_segment(block.pool, block.address, segment->bytes);
  if (const Allocation* backing = table.backing_of(block.address)) {
    table.give_to_pool(backing->key, block.pool);
  } else if (block.pool == trace::Pool::rmm && is_cuda_traced(table.file().header())) {
    return;  // RMM has the same class for pools of pinned host memory.
  }
  if (block.device.is_opencl) {
    if (!segment) segment = table.find(key_of(HandleKind::opencl_object, block.address));
    if (segment) block.device = segment->device;
  }
  const trace::Offset entry = table.entry_for({stack, block.device, trace::block_tier, block.pool});
  if (entry == 0) return;
  if (!blocks_.put({block.key, block.address, block.bytes, entry})) return mark_dropped(ENOMEM);
  table.file().change_live(table.file().at<StackEntry>(entry), {std::int64_t(block.bytes), 1});
}

void PoolTable::remove(AllocationTable& table, std::uint64_t key) {
  Block* block = blocks_.find(key);
  if (!block) return;
  if (!block->is_unmapped) {
    table.file().change_live(table.file().at<StackEntry>(block->entry),
                             {-std::int64_t(block->bytes), -1});
  }
  blocks_.erase(block);
}

void PoolTable::before_unmap(AllocationTable& table, std::uint64_t start, std::uint64_t bytes) {
  blocks_.for_each([&](Block& block) {
    if (block.is_unmapped || block.address < start || block.address >= start + bytes) return;
    block.is_unmapped = true;
    table.file().change_live(table.file().at<StackEntry>(block.entry),
                             {-std::int64_t(block.bytes), -1});
  });
}

void PoolTable::after_map(AllocationTable& table, std::uint64_t start, std::uint64_t bytes) {
  blocks_.for_each([&](Block& block) {
    if (block.address + block.bytes <= start || block.address >= start + bytes) return;
    if (const Allocation* backing = table.backing_of(start))
      table.give_to_pool(backing->key, table.file().at<StackEntry>(block.entry).key.pool);
    if (!block.is_unmapped || block.address < start) return;
    block.is_unmapped = false;
    table.file().change_live(table.file().at<StackEntry>(block.entry),
                             {std::int64_t(block.bytes), 1});
  });
}

std::int64_t PoolTable::note_reserve(AllocationTable& table, trace::Pool pool, trace::Device device,
                                     std::int64_t bytes) {
  const trace::Offset entry = table.entry_for({0, device, trace::reserve_tier, pool});
  if (entry == 0) return 0;
  auto& reserve = table.file().at<StackEntry>(entry);
  const std::int64_t rise = bytes - reserve.live.bytes;
  if (rise != 0) table.file().change_live(reserve, {rise, 0});
  return rise;
}

void PoolTable::add_segment(trace::Pool pool, std::uint64_t start, std::uint64_t bytes) {
  segments_.put({start, bytes, ++last_serial_, pool});
}

/// Pools do not report freed segments, so the newest segment that contains the block is taken.
PoolTable::Segment* PoolTable::segment_of(const Block& block) {
  Segment* newest = nullptr;
  segments_.for_each([&](Segment& segment) {
    const bool contains_block =
        segment.key <= block.address && block.address + block.bytes <= segment.key + segment.bytes;
    if (contains_block && (!newest || segment.serial > newest->serial)) newest = &segment;
  });
  return newest;
}

std::int64_t PoolTable::attribute_fragmentation(AllocationTable& table, trace::Pool pool,
                                                trace::Device device) {
  SharedFile& file = table.file();
  for (trace::Offset at = file.header().stacks; at != 0; at = file.at<StackEntry>(at).next)
    file.at<StackEntry>(at).pinned = 0;
  if (device.is_opencl) return 0;  // An OpenCL pool has no segments: each block is a buffer.

  segments_.for_each([](Segment& segment) { segment.live_bytes = segment.blocks = 0; });
  blocks_.for_each([&](Block& block) {
    const trace::StackKey& key = file.at<StackEntry>(block.entry).key;
    Segment* segment =
        key.pool == pool && key.device.index == device.index ? segment_of(block) : nullptr;
    block.segment = segment ? segment->key : 0;
    if (!segment) return;
    segment->live_bytes += block.bytes;
    ++segment->blocks;
  });
  blocks_.for_each([&](const Block& block) {
    if (const Segment* segment = block.segment != 0 ? segments_.find(block.segment) : nullptr) {
      file.at<StackEntry>(block.entry).pinned +=
          std::int64_t((segment->bytes - segment->live_bytes) / segment->blocks);
    }
  });
  std::int64_t empty_bytes = 0;
  segments_.for_each([&](const Segment& segment) {
    const Allocation* allocation = table.find(key_of(HandleKind::pointer, segment.key));
    if (allocation && allocation->device.index == device.index && segment.pool == pool &&
        allocation->bytes == segment.bytes && segment.blocks == 0)
      empty_bytes += std::int64_t(segment.bytes);
  });
  return empty_bytes;
}

}  // namespace hiwater::inject
