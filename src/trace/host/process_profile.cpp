#include "trace/host/process_profile.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hiwater {
namespace {

bool is_mapped(const trace::Block& block) {
  return block.source == trace::Source::file || block.source == trace::Source::shared;
}

bool is_readable_block(const trace::Block& block) {
  return block.address != 0 && block.source != trace::Source::reservation;
}

bool starts_as_zeros(const trace::Block& block) {
  return block.weight == 0 &&
         (block.source == trace::Source::zeroed_heap || block.source == trace::Source::mapping);
}

double bytes_of(const trace::Block& block) { return static_cast<double>(block.bytes()); }

}  // namespace

/// The file is found among its mappings, since its pid may be another in its own namespace.
std::optional<BlockFile> ProcessProfile::read_blocks(const ProcessSample& seen) {
  if (auto file = path_.empty() ? std::nullopt : read_block_file(path_); file && file->is_in_use)
    return file;
  if (path_.empty() && seen.faulted &&
      std::exchange(sought_at_faults_, seen.faulted) == seen.faulted)
    return std::nullopt;
  path_.clear();
  known_.clear();
  regions_read_at_.reset();
  told_ = 0;
  const std::string ours = fmt::format("{}/{}", file_name(folder_), trace::blocks_prefix);
  for (const Mapping& mapping : mappings_of(thread_)) {
    if (mapping.name.find(ours) != std::string::npos)
      path_ = folder_ + "/" + file_name(mapping.name);
  }
  return path_.empty() ? std::nullopt : read_block_file(path_);
}

void ProcessProfile::tell_size(const TreeMemory::ProcessUsage& account) {
  const Bytes size = account.seen.memory.resident.total();
  if (!path_.empty() && std::exchange(told_, size) != size) tell_resident_size(path_, size);
}

bool ProcessProfile::is_copy(const trace::Block& block) const {
  return kin_ == Kin::fork && block.serial <= last_inherited_;
}

/// A block that is wholly resident stays so, unless pages are given back or swapped out.
void ProcessProfile::read_pages(const BlockFile& file) {
  const Pagemap pagemap(thread_);
  lacks_page_tables_ = !pagemap && !path_exists("/proc/self/pagemap");
  const bool has_discarded = std::exchange(discards_, file.header.discards) != file.header.discards;
  const bool trusts_cache = !std::exchange(is_cache_doubtful_, false) && !has_discarded;
  known_.resize(file.slots.size());
  for (std::size_t slot = 0; slot < known_.size(); ++slot) {
    const trace::Block& block = file.slots[slot];
    if (!is_readable_block(block)) continue;
    Known& known = known_[slot];
    if (known.serial != block.serial || known.size != block.size)
      known = {block.serial, block.size};
    const ResidentPages before = known.pages;
    const bool counts_common = kin_ != Kin::fork && !starts_as_zeros(block);
    const Bytes settled = before.exclusive + (counts_common ? before.common : 0);
    if (trusts_cache && before.all > 0 && settled == before.all) continue;

    // The allocator itself writes beside a small block.
    const bool is_surely_resident = block.size < Pagemap::page_bytes() && !is_copy(block);
    if (is_surely_resident || lacks_page_tables_) {
      known.pages = is_mapped(block) ? ResidentPages{.all = 1, .file = 1} : ResidentPages{1, 1};
    } else if (const ResidentPages now = pagemap.count(block.address, block.size); now.all > 0) {
      known.pages = now;
      known.is_filling = now.exclusive + now.file > before.exclusive + before.file;
    }
  }
}

ProcessProfile::Weighed ProcessProfile::weigh(const BlockFile& file) {
  Weighed weighed;
  mapped_.clear();
  in_common_.clear();
  for (std::size_t slot = 0; slot < std::min(known_.size(), file.slots.size()); ++slot) {
    const trace::Block& block = file.slots[slot];
    const ResidentPages& pages = known_[slot].pages;
    if (!is_readable_block(block) || known_[slot].serial != block.serial || pages.all == 0)
      continue;
    const double whole = bytes_of(block);
    const auto part = [&](Bytes resident) { return whole * double(resident) / double(pages.all); };
    const Holder holder{is_copy(block) ? RowKind::copied : RowKind::allocated, block.stack};
    if (is_mapped(block)) {
      const RowKind kind = block.source == trace::Source::file ? RowKind::files : RowKind::shared;
      if (pages.file > 0) mapped_[block.file][{kind, block.stack}] += {part(pages.file), whole};
      if (pages.exclusive == 0) continue;
    }

    double bytes = part(pages.exclusive);
    if (kin_ == Kin::fork) {
      add_to(in_common_, {RowKind::allocated, block.stack}, part(pages.common));
    } else if (!starts_as_zeros(block)) {
      bytes += part(pages.common);
    } else if (kin_ == Kin::eldest && pages.common > 0) {
      weighed.maybe_zero.emplace(part(pages.common), holder);
    }
    const bool is_estimate = block.weight != 0 || block.source == trace::Source::arena;
    (block.weight != 0 ? weighed.sampled : weighed.exact)[holder] +=
        {bytes, is_copy(block) ? bytes : whole, is_estimate ? bytes * bytes : 0};
  }
  return weighed;
}

/// What does not fit into the process is an error of sampling, or the zero page.
Shares ProcessProfile::fitted(Weighed weighed, double anonymous) const {
  double room = fit_into(weighed.exact, anonymous) - 0.8 * total_of(weighed.sampled);
  for (const auto& [bytes, holder] : weighed.maybe_zero) {
    room -= bytes;
    if (room >= 0) weighed.exact[holder].amount += bytes;
  }
  Shares regions = regions_.private_pages();
  fit_into(weighed.sampled, fit_into(regions, anonymous - total_of(weighed.exact)));
  add_to(weighed.exact, weighed.sampled);
  add_to(weighed.exact, regions);
  for (auto& [holder, share] : weighed.exact) share.processes = 1;
  return std::move(weighed.exact);
}

/// A fork's is the allocator's too if the fork has grown by that much.
void ProcessProfile::name_the_remainder(double remainder, const Resident& resident) {
  if (kin_ != Kin::fork) return add_to(anonymous_, {RowKind::freed}, remainder);
  auto unexplained_growth = static_cast<double>(resident.anonymous - inherited_);
  for (const auto& [holder, share] : anonymous_) {
    if (holder.kind == RowKind::allocated) unexplained_growth -= share.amount;
  }
  const double freed = std::clamp(unexplained_growth, 0.0, std::max(remainder, 0.0));
  add_to(anonymous_, {RowKind::freed}, freed);
  add_to(anonymous_, {RowKind::copied}, remainder - freed);
}

/// They take a walk over all mappings, so they are read again only if they may have changed. The
/// files, which cost most, can wait while the process is growing fast. The rest cannot: this look
/// may be the peak's, and what it misses would be called freed.
void ProcessProfile::refresh_regions(const BlockFile& file, const Resident& resident,
                                     double outside_blocks, bool is_urgent) {
  const Bytes size = resident.total();
  const bool is_calm = std::exchange(size_before_, size) > size - size / 50 || is_urgent;
  const double slack = double(size) * 0.015 + 2.0 * mib;
  const double slack_of_files = double(size) * (is_calm ? 0.03 : 0.4) + 2.0 * mib;
  const bool with_files =
      !regions_read_at_ ||
      std::abs(double(resident.file - regions_read_at_->files)) > slack_of_files;
  if (!with_files && outside_blocks < regions_read_at_->outside_blocks + slack &&
      outside_blocks > total_of(regions_.private_pages()) - slack) {
    // Growth counts from the lowest point, or freed memory that has gone would hide as much.
    regions_read_at_->outside_blocks = std::min(regions_read_at_->outside_blocks, outside_blocks);
    return;
  }
  read_regions({thread_, kin_, with_files, folder_}, file.slots, labels_, regions_);
  regions_read_at_ = {outside_blocks, with_files ? resident.file : regions_read_at_->files};
}

void ProcessProfile::look(const TreeMemory::ProcessUsage& account, Kin kin, bool is_urgent) {
  const ProcessSample& seen = account.seen;
  const bool has_new_kin = std::exchange(kin_, kin) != kin;
  drift_ = 0;
  thread_ = living_thread_of(seen.pid);
  const std::optional<BlockFile> file = read_blocks(seen);
  if (!file) {
    anonymous_.clear();
    mapped_.clear();
    add_to(anonymous_, {RowKind::not_entered, 0, labels_.number_of(seen.name)},
           double(kin == Kin::fork ? account.exclusive : seen.memory.resident.anonymous));
    return;
  }
  failure_ = file->header.failure;
  last_inherited_ = file->header.last_inherited;
  if (has_new_kin) regions_read_at_.reset();
  read_pages(*file);
  Weighed weighed = weigh(*file);

  // The process has gone on meanwhile.
  const Resident resident = process_.memory().value_or(ProcessMemory{}).resident;
  drift_ = resident.total() - seen.memory.resident.total();
  if (resident.total() == 0) return mapped_.insert(regions_.files.begin(), regions_.files.end());
  const double in_blocks = total_of(weighed.exact) + total_of(weighed.sampled);
  auto anonymous = static_cast<double>(resident.anonymous);
  is_cache_doubtful_ = total_of(weighed.exact) > 1.02 * anonymous;
  if (kin == Kin::fork) {
    const double most = in_blocks + total_of(regions_.private_pages());
    anonymous = std::min(anonymous, std::max(most, double(account.exclusive)));
  }

  refresh_regions(*file, resident, std::max(anonymous - in_blocks, 0.0), is_urgent);
  mapped_.insert(regions_.files.begin(), regions_.files.end());
  anonymous_ = fitted(std::move(weighed), anonymous);
  name_the_remainder(anonymous - total_of(anonymous_), resident);
}

std::optional<ProcessProfile::Remains> ProcessProfile::after_its_end() {
  const std::optional<BlockFile> file = path_.empty() ? std::nullopt : read_block_file(path_);
  if (file) failure_ = file->header.failure;
  if (!file || file->header.has_exited) return std::nullopt;

  Remains remains;
  known_.resize(file->slots.size());
  for (std::size_t slot = 0; slot < known_.size(); ++slot) {
    const trace::Block& block = file->slots[slot];
    if (!is_readable_block(block) || is_mapped(block) || is_copy(block)) continue;
    if (block.serial > remains.newest.serial) remains.newest = block;
    const Known& known = known_[slot];
    const bool is_new = known.serial != block.serial || known.pages.all == 0;
    // One that was seen empty may have been made just before that look.
    if (!is_new && !known.is_filling && block.serial != file->header.last_serial) continue;
    const double full = is_new ? 0 : double(known.pages.exclusive) / double(known.pages.all);
    add_to(remains.unread, {RowKind::allocated, block.stack}, bytes_of(block) * (1 - full));
  }
  std::erase_if(anonymous_, [](const auto& entry) { return entry.first.stack != 0; });
  const Weighed weighed = weigh(*file);
  add_to(anonymous_, weighed.exact);
  add_to(anonymous_, weighed.sampled);
  mapped_.insert(regions_.files.begin(), regions_.files.end());
  return remains;
}

}  // namespace hiwater
