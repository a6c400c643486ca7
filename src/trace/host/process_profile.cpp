#include "trace/host/process_profile.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hiwater {
namespace {

bool is_mapped(const trace::Block& block) {
  return block.source == trace::Source::file || block.source == trace::Source::shared;
}

bool is_scannable(const trace::Block& block) {
  return block.address != 0 && block.source != trace::Source::reservation;
}

bool starts_as_zeros(const trace::Block& block) {
  return block.weight == 0 &&
         (block.source == trace::Source::zeroed_heap || block.source == trace::Source::mapping);
}

bool may_count_zero_page(const trace::Block& block, const ResidentPages& pages) {
  return starts_as_zeros(block) && !pages.excludes_zero_page;
}

double bytes_of(const trace::Block& block) { return static_cast<double>(block.bytes()); }

/// The arenas' resident bytes are known exactly, and the objects in them only from samples. So the
/// objects are scaled to fill the arenas, unless they fall short by more than sampling can explain.
/// The arenas then have holes.
void calibrate_to_arenas(Shares& objects, double arena_bytes) {
  const double estimate = total_of(objects);
  double variance = 0;
  for (const auto& [holder, share] : objects) variance += share.variance;
  if (estimate <= 0 || arena_bytes <= 0 || arena_bytes - estimate > 3 * std::sqrt(variance)) return;
  for (auto& [holder, share] : objects) share.amount *= arena_bytes / estimate;
}

}  // namespace

/// Finds the block file among the process's mappings, since the process may have another pid in its
/// own namespace. A failed search is repeated only after the process has had more page faults.
std::optional<BlockFile> ProcessProfile::read_blocks(const ProcessSample& sample) {
  if (auto file = path_.empty() ? std::nullopt : read_block_file(path_); file && file->is_in_use)
    return file;
  if (!path_.empty() && process_.memory().value_or(ProcessMemory{}).resident.total() == 0) {
    is_exiting_ = true;
    return std::nullopt;
  }
  if (path_.empty() && sample.faulted &&
      std::exchange(faulted_at_last_search_, sample.faulted) == sample.faulted)
    return std::nullopt;
  if (!path_.empty()) {  // The process has called exec.
    history_ = {};
    is_exiting_ = false;
  }
  path_.clear();
  scanned_.clear();
  last_owners_ = {};
  regions_read_at_.reset();
  published_rss_ = 0;
  const std::string file_prefix = fmt::format("{}/{}", file_name(folder_), trace::blocks_prefix);
  for (const Mapping& mapping : mappings_of(thread_)) {
    if (mapping.name.find(file_prefix) != std::string::npos)
      path_ = folder_ + "/" + file_name(mapping.name);
  }
  return path_.empty() ? std::nullopt : read_block_file(path_);
}

void ProcessProfile::publish_rss(const TreeMemory::ProcessUsage& usage) {
  const Bytes size = usage.seen.memory.resident.total();
  if (!path_.empty() && std::exchange(published_rss_, size) != size) write_sampled_rss(path_, size);
}

/// For an inherited block, the fork's exclusive pages are copy-on-write copies.
bool ProcessProfile::is_inherited(const trace::Block& block) const {
  return role_ == ForkRole::fork && block.serial <= last_inherited_;
}

/// Updates each block's resident pages. A fully resident block is not scanned again, unless pages
/// may have been discarded with madvise or swapped out.
void ProcessProfile::scan_blocks(const BlockFile& file) {
  const Pagemap pagemap(thread_);
  lacks_page_tables_ = !pagemap && !path_exists("/proc/self/pagemap");
  const bool has_discarded = std::exchange(discards_, file.header.discards) != file.header.discards;
  const bool trusts_cache = !std::exchange(is_cache_stale_, false) && !has_discarded;
  scanned_.resize(file.slots.size());
  for (std::size_t slot = 0; slot < scanned_.size(); ++slot) {
    const trace::Block& block = file.slots[slot];
    if (!is_scannable(block)) continue;
    ScannedBlock& scanned = scanned_[slot];
    if (scanned.serial != block.serial || scanned.size != block.size)
      scanned = {block.serial, block.size};
    const ResidentPages before = scanned.pages;
    const bool counts_shared = role_ != ForkRole::fork && !may_count_zero_page(block, before);
    const Bytes known_resident = before.exclusive + (counts_shared ? before.shared_anonymous : 0);
    if (trusts_cache && before.range > 0 && known_resident == before.range) continue;

    // A block smaller than a page is resident, since the allocator writes its header beside it.
    const bool is_surely_resident = block.size < Pagemap::page_bytes() && !is_inherited(block);
    if (is_surely_resident || lacks_page_tables_) {
      scanned.pages = is_mapped(block) ? ResidentPages{.range = 1, .file = 1} : ResidentPages{1, 1};
      continue;
    }
    // With forks alive, a shared page of a zeroed block may be real or the zero page.
    const ResidentPages now = role_ == ForkRole::family_root && starts_as_zeros(block)
                                  ? pagemap.count_written(block.address, block.size)
                                  : pagemap.count(block.address, block.size);
    if (now.range > 0) {
      scanned.pages = now;
      scanned.is_filling = now.exclusive + now.file > before.exclusive + before.file;
    }
  }
}

ProcessProfile::BlockShares ProcessProfile::attribute_blocks(const BlockFile& file) {
  BlockShares blocks;
  Shares python_objects;
  double python_arena_bytes = 0;
  mapped_.clear();
  shared_with_family_.clear();
  for (std::size_t slot = 0; slot < std::min(scanned_.size(), file.slots.size()); ++slot) {
    const trace::Block& block = file.slots[slot];
    const ResidentPages& pages = scanned_[slot].pages;
    if (!is_scannable(block) || scanned_[slot].serial != block.serial || pages.range == 0) continue;
    const double block_bytes = bytes_of(block);
    const auto prorated = [&](Bytes resident) {
      return block_bytes * double(resident) / double(pages.range);
    };
    if (block.source == trace::Source::sampled_arena) {
      python_arena_bytes +=
          prorated(pages.exclusive + (role_ == ForkRole::fork ? 0 : pages.shared_anonymous));
      continue;
    }
    const Holder holder{is_inherited(block) ? RowKind::copied : RowKind::allocated, block.stack, 0,
                        block.source == trace::Source::mapping};
    if (is_mapped(block)) {
      const RowKind kind = block.source == trace::Source::file ? RowKind::files : RowKind::shared;
      if (pages.file > 0)
        mapped_[block.file][{kind, block.stack}] += {prorated(pages.file), block_bytes};
      if (pages.exclusive == 0) continue;
    }

    double bytes = prorated(pages.exclusive);
    if (role_ == ForkRole::fork) {
      add_to(shared_with_family_, {RowKind::allocated, block.stack, 0, holder.is_mapping},
             prorated(pages.shared_anonymous));
    } else if (!may_count_zero_page(block, pages)) {
      bytes += prorated(pages.shared_anonymous);
    } else if (role_ == ForkRole::family_root && pages.shared_anonymous > 0) {
      blocks.maybe_zero.emplace(prorated(pages.shared_anonymous), holder);
    }
    const bool is_estimate = block.weight != 0 || block.source == trace::Source::arena;
    Shares& sampled = block.source == trace::Source::python_heap ? python_objects : blocks.sampled;
    (block.weight != 0 ? sampled : blocks.exact)[holder] +=
        {bytes, is_inherited(block) ? bytes : block_bytes, is_estimate ? bytes * bytes : 0, 0,
         is_inherited(block) ? 0 : block_bytes / double(block.size)};
  }
  calibrate_to_arenas(python_objects, python_arena_bytes);
  add_to(blocks.sampled, python_objects);
  return blocks;
}

/// Fits the blocks and regions into the process's `anonymous` bytes. Any excess is sampling error
/// or the zero page, so exact blocks have priority, and sampled blocks are scaled down first.
Shares ProcessProfile::fit_to_rss(BlockShares blocks, double anonymous) const {
  double remaining = scale_to_fit(blocks.exact, anonymous) - 0.8 * total_of(blocks.sampled);
  for (const auto& [bytes, holder] : blocks.maybe_zero) {
    remaining -= bytes;
    if (remaining >= 0) blocks.exact[holder].amount += bytes;
  }
  Shares regions = regions_.private_pages();
  scale_to_fit(blocks.sampled, scale_to_fit(regions, anonymous - total_of(blocks.exact)));
  add_to(blocks.exact, blocks.sampled);
  add_to(blocks.exact, regions);
  for (auto& [holder, share] : blocks.exact) share.processes = 1;
  return std::move(blocks.exact);
}

void ProcessProfile::attribute_freed(double bytes) {
  const double unattributed = std::min(bytes, regions_.unattributed);
  add_to(anonymous_, {RowKind::unattributed}, unattributed);
  bytes -= unattributed;
  // Less than this is mostly sampling error, and is not worth a scan.
  if (bytes > 2 * mib + total_of(anonymous_) / 100) {
    Shares owners = last_owners_.resident_freed(Pagemap(thread_));
    bytes = scale_to_fit(owners, bytes);
    for (auto& [holder, share] : owners) share.requested = share.amount;
    add_to(anonymous_, owners);
  }
  add_to(anonymous_, {RowKind::freed}, bytes);
}

/// Anonymous memory outside all blocks and regions is `freed`. In a fork, only as much is `freed`
/// as the fork has grown beyond its own blocks, and the rest is `copied`.
void ProcessProfile::attribute_remainder(double remainder, const Resident& resident) {
  if (role_ != ForkRole::fork) return attribute_freed(remainder);
  const double unexplained_growth =
      double(resident.anonymous - inherited_) - amount_of(anonymous_, RowKind::allocated);
  const double freed = std::clamp(unexplained_growth, 0.0, std::max(remainder, 0.0));
  attribute_freed(freed);
  add_to(anonymous_, {RowKind::copied}, remainder - freed);
}

/// Reading the regions scans all mappings, so it is repeated only if they may have changed. File
/// mappings cost most, and can wait while the process grows fast. Anonymous regions cannot wait:
/// this snapshot may be the peak's, and any bytes that it misses would be reported as freed.
void ProcessProfile::refresh_regions(const BlockFile& file, const Resident& resident,
                                     double outside_blocks, bool is_urgent) {
  const Bytes size = resident.total();
  const bool is_steady = std::exchange(previous_rss_, size) > size - size / 50 || is_urgent;
  const double slack = double(size) * 0.015 + 2.0 * mib;
  const double file_slack = double(size) * (is_steady ? 0.03 : 0.4) + 2.0 * mib;
  const bool with_files =
      !regions_read_at_ || std::abs(double(resident.file - regions_read_at_->files)) > file_slack;
  if (!with_files && outside_blocks < regions_read_at_->outside_blocks + slack &&
      outside_blocks > total_of(regions_.private_pages()) - slack) {
    // Measure growth from the lowest point. Otherwise freed memory that was returned to the kernel
    // would hide an equal growth of the regions.
    regions_read_at_->outside_blocks = std::min(regions_read_at_->outside_blocks, outside_blocks);
    return;
  }
  read_regions({thread_, role_, with_files, folder_, last_owners_}, file.slots, labels_, regions_);
  regions_read_at_ = {outside_blocks, with_files ? resident.file : regions_read_at_->files};
}

void ProcessProfile::scan(const TreeMemory::ProcessUsage& usage, ForkRole role, bool is_urgent) {
  const ProcessSample& sample = usage.seen;
  const bool has_new_role = std::exchange(role_, role) != role;
  rss_change_ = 0;
  thread_ = living_thread_of(sample.pid);
  const Bytes anonymous_before = process_.memory().value_or(ProcessMemory{}).resident.anonymous;
  const std::optional<BlockFile> file = read_blocks(sample);
  if (!file) {
    anonymous_.clear();
    mapped_.clear();
    add_to(anonymous_, {RowKind::not_entered, 0, labels_.number_of(sample.name)},
           double(role == ForkRole::fork ? usage.exclusive : sample.memory.resident.anonymous));
    return;
  }
  failure_ = file->header.failure;
  last_inherited_ = file->header.last_inherited;
  allocated_bytes_ = file->header.allocated_bytes;
  live_bytes_ = file->header.live_bytes;
  is_exiting_ = file->header.is_exiting;
  last_owners_.update(file->slots);
  if (has_new_role) regions_read_at_.reset();
  scan_blocks(*file);
  BlockShares blocks = attribute_blocks(*file);
  if (sample.open_files > 0) {
    unmapped_files_.update(file->header, file->slots);
    unmapped_files_.add_open_files(mapped_, thread_);
  }

  // Read the RSS again, since the process kept running during the scan.
  Resident resident = process_.memory().value_or(ProcessMemory{}).resident;
  rss_change_ = resident.total() - sample.memory.resident.total();
  if (resident.total() == 0) return mapped_.insert(regions_.files.begin(), regions_.files.end());
  const double in_blocks = total_of(blocks.exact) + total_of(blocks.sampled);
  auto anonymous = static_cast<double>(resident.anonymous);
  is_cache_stale_ = total_of(blocks.exact) > 1.02 * anonymous;
  if (role == ForkRole::fork) {
    const double explained = in_blocks + total_of(regions_.private_pages());
    anonymous = std::min(anonymous, std::max(explained, double(usage.exclusive)));
  }

  refresh_regions(*file, resident, std::max(anonymous - in_blocks, 0.0), is_urgent);
  mapped_.insert(regions_.files.begin(), regions_.files.end());
  anonymous_ = fit_to_rss(std::move(blocks), anonymous);

  // Pages that were filled during the scan may belong to a block that was scanned before them. So
  // they are left to the next snapshot, and are not called freed.
  const double remainder = std::max(anonymous - total_of(anonymous_), 0.0);
  const Bytes left_out =
      std::clamp(resident.anonymous - anonymous_before, Bytes{0}, Bytes(remainder));
  resident.anonymous -= left_out;
  rss_change_ -= left_out;
  attribute_remainder(remainder - double(left_out), resident);
}

void ProcessProfile::add_blocks_by_phase(const PhaseLocator& locator,
                                         std::map<phases::NodeId, Shares>& shares) {
  const std::vector<trace::Block>& slots = last_owners_.slots();
  for (std::size_t slot = 0; slot < std::min(scanned_.size(), slots.size()); ++slot) {
    const trace::Block& block = slots[slot];
    ScannedBlock& scanned = scanned_[slot];
    if (!is_scannable(block) || block.source == trace::Source::sampled_arena ||
        is_inherited(block) || scanned.pages.range == 0)
      continue;
    if (!scanned.phase) scanned.phase = locator.node_at(block.nanoseconds, process_.pid());
    if (scanned.phase == phases::no_node) continue;
    const double bytes =
        bytes_of(block) * double(scanned.pages.resident()) / double(scanned.pages.range);
    shares[*scanned.phase][{RowKind::allocated, block.stack}] +=
        {bytes, bytes, block.weight != 0 ? bytes * bytes : 0};
  }
}

void ProcessProfile::extend_history(const ProcessSample& sample, double seconds) {
  if (is_exiting_ || sample.memory.resident.total() + rss_change_ <= 0) return;
  Shares shares = anonymous_;
  for (const auto& [file, mapped] : mapped_) {
    for (const auto& [holder, share] : mapped) {
      if (holder.kind == RowKind::shared) shares[holder] += share;
    }
  }
  // A pool's allocations are not seen, but its page faults are.
  const double allocated = double(allocated_bytes_) + double(sample.faulted.value_or(0));
  history_.add({seconds, cpu_seconds_of_process(sample.pid), allocated}, shares,
               double(live_bytes_));
}

std::optional<ProcessProfile::FinalState> ProcessProfile::read_after_exit() {
  const std::optional<BlockFile> file = path_.empty() ? std::nullopt : read_block_file(path_);
  if (!file) return std::nullopt;
  failure_ = file->header.failure;
  history_.end_with(double(file->header.live_bytes));
  if (file->header.has_exited) return std::nullopt;

  FinalState final_state;
  scanned_.resize(file->slots.size());
  for (std::size_t slot = 0; slot < scanned_.size(); ++slot) {
    const trace::Block& block = file->slots[slot];
    if (!is_scannable(block) || is_mapped(block) || is_inherited(block)) continue;
    if (block.source == trace::Source::sampled_arena) continue;  // Its objects stand for it.
    if (block.serial > final_state.newest_block.serial) final_state.newest_block = block;
    const ScannedBlock& scanned = scanned_[slot];
    const bool is_new = scanned.serial != block.serial || scanned.pages.range == 0;
    // The newest block counts even if seen empty: it may have been allocated just before the scan.
    if (!is_new && !scanned.is_filling && block.serial != file->header.last_serial) continue;
    const double resident_fraction =
        is_new ? 0 : double(scanned.pages.exclusive) / double(scanned.pages.range);
    add_to(final_state.unscanned, {RowKind::allocated, block.stack},
           bytes_of(block) * (1 - resident_fraction));
  }
  std::erase_if(anonymous_, [](const auto& entry) {
    return entry.first.stack != 0 && entry.first.kind != RowKind::freed;
  });
  const BlockShares blocks = attribute_blocks(*file);
  add_to(anonymous_, blocks.exact);
  add_to(anonymous_, blocks.sampled);
  mapped_.insert(regions_.files.begin(), regions_.files.end());
  return final_state;
}

}  // namespace hiwater
