#include "inject/host/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>

#include "base/hash/mixing.hpp"
#include "base/system/nanoseconds.hpp"
#include "inject/core/scoped_file.hpp"

namespace hiwater::inject {
namespace {

using trace::Block;

constexpr std::size_t min_blocks_file_bytes = std::size_t{64} << 10U;

std::size_t blocks_file_bytes_for(std::size_t slots) {
  return std::bit_ceil(
      std::max(sizeof(trace::BlocksHeader) + slots * sizeof(Block), min_blocks_file_bytes));
}

bool is_heap_block(const Block& block) { return block.source <= trace::Source::zeroed_heap; }

/// The counter saturates: once at its maximum, it stays there.
void add_saturating(std::atomic<std::uint8_t>& count, int by) {
  const int now = count.load(std::memory_order_relaxed);
  if (now != UINT8_MAX && now + by >= 0)
    count.store(static_cast<std::uint8_t>(now + by), std::memory_order_relaxed);
}

}  // namespace

int Blocks::open() {
  file_number_ = hash_combine(hash_combine(1, ::getpid()), nanoseconds()) | 1U;
  file_bytes_ = blocks_file_bytes_for(used_slots_);
  int error = ENOMEM;
  trace::Liveness liveness{};
  with_trace_file(trace::blocks_prefix, file_number_, O_RDWR | O_CREAT | O_EXCL,
                  [&](const ScopedFile& file) {
                    error = file.reserve_space(0, file_bytes_);
                    if (error != 0) return;
                    header_ = reinterpret_cast<trace::BlocksHeader*>(file.map(file_bytes_));
                    if (!header_) error = errno;
                    liveness = trace::take_liveness_lock(file.descriptor(), 0);
                  });
  if (error != 0) return error;
  ::madvise(header_, file_bytes_, MADV_DONTFORK);

  for (Index* index : {&heap_, &mappings_}) {
    index->for_each([this](const IndexEntry& entry) {
      if (entry.slot < used_slots_) slots()[entry.slot] = entry.block;
    });
  }
  free_slot_ = UINT64_MAX;
  for (std::uint32_t slot = 0; slot < used_slots_; ++slot) {
    if (slots()[slot].address == 0) free_slot(slot);
  }
  *header_ = {.liveness = liveness,
              .last_serial = last_serial_,
              .last_inherited = last_serial_,
              .slots = used_slots_};
  return 0;
}

void Blocks::close() {
  mapping_starts_.clear();
  for (Index* index : {&heap_, &mappings_}) {
    index->sweep([&](IndexEntry& entry) {
      erase(*index, &entry);
      return true;
    });
  }
  used_slots_ = 0;
  ::munmap(header_, file_bytes_);
  forget_file();
}

int Blocks::grow_file(std::size_t slots) {
  const std::size_t wanted = blocks_file_bytes_for(slots);
  if (wanted <= file_bytes_) return 0;
  int error = ENOMEM;
  with_trace_file(trace::blocks_prefix, file_number_, O_RDWR,
                  [&](const ScopedFile& file) { error = file.reserve_space(file_bytes_, wanted); });
  if (error != 0) return error;
  void* moved = ::mremap(header_, file_bytes_, wanted, MREMAP_MAYMOVE);
  if (moved == MAP_FAILED) return errno;
  header_ = static_cast<trace::BlocksHeader*>(moved);
  file_bytes_ = wanted;
  return 0;
}

void Blocks::free_slot(std::uint32_t slot) {
  slots()[slot].address = 0;
  std::atomic_thread_fence(std::memory_order_release);
  slots()[slot].size = free_slot_;
  free_slot_ = slot;
}

void Blocks::change_live_bytes(std::int64_t by) {
  high_water_bytes_ = std::max(high_water_bytes_, live_bytes_ += by);
  if (!header_->is_exiting) header_->live_bytes = live_bytes_;
}

int Blocks::insert(const Block& block) {
  const bool is_on_heap = is_heap_block(block);
  Index& index = is_on_heap ? heap_ : mappings_;
  // If the address is reused, its earlier block was freed by a call that we did not see.
  if (IndexEntry* stale = index.find(block.address)) erase(index, stale);
  if (free_slot_ >= used_slots_) {
    if (const int error = grow_file(used_slots_ + 1)) return error;
    free_slot(used_slots_);
    header_->slots = ++used_slots_;
  }
  const auto slot = static_cast<std::uint32_t>(free_slot_);
  if (!is_on_heap && !mapping_starts_.insert(block.address)) return ENOMEM;
  if (!index.put({block.address, block, slot})) return ENOMEM;
  if (is_on_heap) add_saturating(count_for(block.address), +1);
  free_slot_ = slots()[slot].size;
  change_live_bytes(std::int64_t(block.bytes()));

  // hiwater may read the slot at any time, so the address that marks it as used is written last.
  Block unfinished = block;
  unfinished.address = 0;
  slots()[slot] = unfinished;
  std::atomic_thread_fence(std::memory_order_release);
  slots()[slot].address = block.address;
  return 0;
}

void Blocks::erase(Index& index, IndexEntry* entry) {
  // A fork in the middle of another thread's change can leave an entry without its slot.
  if (entry->slot < used_slots_ && slots()[entry->slot].address == entry->key) {
    free_slot(entry->slot);
    if (&index == &heap_) add_saturating(count_for(entry->key), -1);
  }
  change_live_bytes(-std::int64_t(entry->block.bytes()));
  if (&index == &mappings_) mapping_starts_.erase(entry->key);
  index.erase(entry);
}

int Blocks::add(Block block) {
  // Any mapping in the same place was removed by a call that we did not see.
  if (!is_heap_block(block)) unmap(block.address, block.size);
  block.nanoseconds = nanoseconds();
  block.serial = header_->last_serial = ++last_serial_;
  header_->allocated_bytes += is_heap_block(block) ? block.bytes() : 0;
  if (auto& recent = header_->recent_shared_mappings; block.source == trace::Source::shared)
    recent[shared_mapping_count_++ % recent.size()] = {block.file, block.stack};
  return insert(block);
}

const Block* Blocks::find(std::uintptr_t address) {
  const IndexEntry* entry = heap_.find(address);
  return entry ? &entry->block : nullptr;
}

void Blocks::remove(std::uintptr_t address) {
  if (IndexEntry* entry = heap_.find(address)) erase(heap_, entry);
}

Block Blocks::unmap(std::uintptr_t start, std::size_t bytes) {
  const std::uintptr_t end = start + bytes;
  Block overlapped{};
  Block before{};
  Block after{};
  for (std::uintptr_t address = end; (address = mapping_starts_.highest_below(address)) != 0;) {
    IndexEntry* entry = mappings_.find(address);
    if (!entry) continue;  // A fork came in the middle of another thread's change.
    const Block& block = entry->block;
    if (block.address + block.size <= start) break;
    overlapped = block;
    if (block.address < start) {
      before = block;
      before.size = start - block.address;
    }
    if (block.address + block.size > end) {
      after = block;
      after.address = end;
      after.size = block.address + block.size - end;
    }
    erase(mappings_, entry);
  }
  for (const Block& remnant : {before, after}) {
    if (remnant.size > 0) insert(remnant);
  }
  return overlapped;
}

}  // namespace hiwater::inject
