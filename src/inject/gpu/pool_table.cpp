#include "inject/gpu/pool_table.hpp"

#include <cerrno>

namespace hiwater::inject {

using trace::StackEntry;

void PoolTable::add(AllocationTable& books, PoolBlock block, trace::Offset stack) {
  remove(books, block.key);  // If it is handed out again, it was freed in some other way.
  const Allocation* segment = books.find(key_of(Space::pointer, block.address));
  if (segment) add_segment(block.address, segment->bytes);
  if (block.device.is_opencl) {
    if (!segment) segment = books.find(key_of(Space::opencl_object, block.address));
    if (segment) block.device = segment->device;
  }
  const trace::Offset entry = books.entry_for({stack, block.device, trace::of_blocks, block.pool});
  if (entry == 0) return;
  if (!blocks_.put({block.key, block.address, block.bytes, entry})) return mark_dropped(ENOMEM);
  books.file().change_live(books.file().at<StackEntry>(entry), {std::int64_t(block.bytes), 1});
}

void PoolTable::remove(AllocationTable& books, std::uint64_t key) {
  Block* block = blocks_.find(key);
  if (!block) return;
  books.file().change_live(books.file().at<StackEntry>(block->entry),
                           {-std::int64_t(block->bytes), -1});
  blocks_.erase(block);
}

std::int64_t PoolTable::note_reserve(AllocationTable& books, trace::Pool pool, trace::Device device,
                                     std::int64_t bytes) {
  const trace::Offset entry = books.entry_for({0, device, trace::of_reserves, pool});
  if (entry == 0) return 0;
  auto& reserve = books.file().at<StackEntry>(entry);
  const std::int64_t rise = bytes - reserve.live.bytes;
  if (rise != 0) books.file().change_live(reserve, {rise, 0});
  return rise;
}

void PoolTable::add_segment(std::uint64_t start, std::uint64_t bytes) {
  segments_.put({start, bytes, ++last_serial_});
}

/// Nothing tells when one is given back, so of several that would hold it, the newest does.
PoolTable::Segment* PoolTable::segment_of(const Block& block) {
  Segment* newest = nullptr;
  segments_.for_each([&](Segment& segment) {
    const bool holds_it =
        segment.key <= block.address && block.address + block.bytes <= segment.key + segment.bytes;
    if (holds_it && (!newest || segment.serial > newest->serial)) newest = &segment;
  });
  return newest;
}

void PoolTable::find_pinned(AllocationTable& books, trace::Pool pool, trace::Device device) {
  SharedFile& file = books.file();
  for (trace::Offset at = file.header().stacks; at != 0; at = file.at<StackEntry>(at).next)
    file.at<StackEntry>(at).pinned = 0;
  if (device.is_opencl) return;  // Each of its blocks is a buffer of its own.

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
}

}  // namespace hiwater::inject
