#include "trace/host/last_owners.hpp"

namespace hiwater {
namespace {

using trace::Block;

bool is_on_heap(const Block& block) {
  return block.address != 0 && block.source <= trace::Source::zeroed_heap;
}

/// The block's addresses, widened on each side by `reach` times its weight if it was sampled.
std::pair<std::uint64_t, std::uint64_t> extent_of(const Block& block, double reach) {
  const auto margin = std::min(std::uint64_t(reach * block.weight), block.address);
  return {block.address - margin, block.address + std::max(block.size, margin)};
}

bool is_in_slot(const Block& block, const std::vector<Block>& slots, std::size_t slot) {
  return slot < slots.size() && slots[slot].serial == block.serial &&
         slots[slot].address == block.address;
}

}  // namespace

void LastOwners::forget(std::uint64_t start, std::uint64_t end) {
  auto range = freed_.lower_bound(start);
  if (range != freed_.begin() && std::prev(range)->second.end > start) {
    Range& before = std::prev(range)->second;
    if (before.end > end) range = freed_.emplace(end, before).first;
    before.end = start;
  }
  while (range != freed_.end() && range->first < end) {
    if (range->second.end > end) freed_.emplace(end, range->second);
    range = freed_.erase(range);
  }
}

void LastOwners::update(const std::vector<Block>& slots) {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const Block& block = slots_[slot];
    if (!is_on_heap(block) || is_in_slot(block, slots, slot)) continue;
    // Neighbouring samples lie up to two weights apart, so this leaves no gaps between them.
    const auto [start, end] = extent_of(block, 1);
    forget(start, end);
    freed_[start] = {end, block.stack};
  }
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const Block& block = slots[slot];
    // Python's objects come and go inside an arena, so only a new arena replaces what was there.
    const bool is_old_mapping = !is_on_heap(block) && is_in_slot(block, slots_, slot);
    const bool is_old_arena = is_old_mapping && block.source == trace::Source::sampled_arena;
    if (block.address == 0 || is_old_arena) continue;
    const auto [start, end] = extent_of(block, 0.5);
    forget(start, end);
  }
  slots_ = slots;
}

Shares LastOwners::resident_freed(const Pagemap& pagemap) {
  Shares shares;
  std::erase_if(freed_, [&](const auto& entry) {
    const auto& [start, range] = entry;
    const ResidentPages pages = pagemap.count(start, range.end - start);
    if (pages.range == 0) return false;  // The process has ended.
    const Bytes resident = pages.exclusive + pages.shared_anonymous;
    add_to(shares, {RowKind::freed, range.stack},
           double(range.end - start) * double(resident) / double(pages.range));
    return resident == 0;
  });
  return shares;
}

bool LastOwners::overlaps(std::uint64_t start, std::uint64_t end) const {
  const auto after = freed_.lower_bound(end);
  return after != freed_.begin() && std::prev(after)->second.end > start;
}

}  // namespace hiwater
