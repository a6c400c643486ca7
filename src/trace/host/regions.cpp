#include "trace/host/regions.hpp"

#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "base/text/text.hpp"
#include "probe/host/pagemap.hpp"

namespace hiwater {
namespace {

using trace::Block;

constexpr std::uint64_t arena_alignment = 64 * mib;  // Of glibc's heaps for threads.

/// The size of a module's .bss, which the kernel may have merged with the next mapping.
std::uint64_t bss_bytes_of(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  ElfW(Ehdr) header{};
  if (::pread(file.number(), &header, sizeof header, 0) <= 0 ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return 0;
  std::vector<ElfW(Phdr)> segments(header.e_phnum);
  if (::pread(file.number(), segments.data(), std::span(segments).size_bytes(),
              off_t(header.e_phoff)) <= 0)
    return 0;
  std::uint64_t bytes = 0;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type == PT_LOAD)
      bytes = std::max<std::uint64_t>(bytes, segment.p_memsz - segment.p_filesz);
  }
  return bytes;
}

/// Classifies an anonymous mapping by the mapping before it: .bss follows a writable file mapping,
/// and a thread's stack follows a guard. The kernel may have merged other mappings onto the end.
std::optional<RowKind> kind_of_anonymous(const Mapping& mapping, const Mapping* before) {
  constexpr std::uint64_t max_guard_bytes = 64 * kib;
  if (mapping.name == "[stack]") return RowKind::stacks;
  if (!before || before->end != mapping.start || mapping.name == "[heap]") return std::nullopt;
  if (before->is_file_backed() && before->is_writable) return RowKind::static_data;
  const bool is_guarded = !before->is_readable && !before->is_file_backed() &&
                          before->end - before->start <= max_guard_bytes;
  if (is_guarded && mapping.start % arena_alignment != 0) return RowKind::stacks;
  return std::nullopt;
}

class RegionReader {
 public:
  RegionReader(const RegionsRequest& request, std::vector<Block> blocks, Labels& labels,
               Regions& regions)
      : request_(request),
        pagemap_(request.pid),
        blocks_(std::move(blocks)),
        own_files_(file_name(request.trace_folder) + "/"),
        labels_(labels),
        regions_(regions) {
    std::erase_if(blocks_, [](const Block& block) { return block.address == 0; });
    std::ranges::sort(blocks_, {}, &Block::address);
    std::copy_if(blocks_.begin(), blocks_.end(), std::back_inserter(reservations_), is_reservation);
    std::erase_if(blocks_, is_reservation);
  }

  void read(const std::vector<Mapping>& mappings) {
    if (request_.with_files) regions_ = {};
    regions_.anonymous.clear();
    regions_.unattributed = regions_.freed_in_other_arenas = 0;
    const Mapping* before = nullptr;
    for (const Mapping& mapping : mappings) {
      if (mapping.is_file_backed()) {
        if (mapping.is_writable || (mapping.is_readable && request_.with_files))
          read_file_mapping(mapping);
      } else if (mapping.is_writable && !read_reserved(mapping)) {
        read_anonymous(mapping, before);
      }
      before = &mapping;
    }
  }

 private:
  static bool is_reservation(const Block& block) {
    return block.source == trace::Source::reservation;
  }

  bool is_profiler_file(const Mapping& mapping) const {
    return mapping.name.find(own_files_) != std::string::npos;
  }

  /// The bytes from the mapping's start to its first block, rounded down to whole pages.
  std::uint64_t bytes_before_first_block(const Mapping& mapping) const {
    const auto next = std::partition_point(blocks_.begin(), blocks_.end(), [&](const Block& block) {
      return block.address + block.size <= mapping.start;
    });
    const std::uint64_t end = next == blocks_.end() ? mapping.end : next->address;
    const std::uint64_t page = Pagemap::page_bytes();
    return (std::clamp(end, mapping.start, mapping.end) - mapping.start) / page * page;
  }

  void add(Shares& shares, const Holder& holder, const ResidentPages& pages) const {
    // In a process with no forks, shared anonymous pages are the zero page, as most of the
    // profiler's own are. A fork's shared pages count for the family's root.
    const bool counts_shared =
        request_.role == ForkRole::family_root && holder.kind != RowKind::profiler;
    add_to(shares, holder, double(pages.exclusive + (counts_shared ? pages.shared_anonymous : 0)));
  }

  std::span<const Block> blocks_in(const Mapping& mapping) const {
    auto first = std::ranges::lower_bound(blocks_, mapping.start, {}, &Block::address);
    if (first != blocks_.begin() &&
        std::prev(first)->address + std::prev(first)->size > mapping.start)
      --first;
    return {first, std::ranges::lower_bound(blocks_, mapping.end, {}, &Block::address)};
  }

  /// A heap that is not full is the last of its arena, so each arena counts once.
  void read_thread_arena(const Mapping& mapping, std::span<const Block> blocks) {
    if (mapping.end - mapping.start > arena_alignment - mib) return;
    auto freed = double(pagemap_.count(mapping.start, mapping.end - mapping.start).exclusive);
    for (const Block& block : blocks) freed -= double(block.bytes());
    regions_.freed_in_other_arenas += std::clamp(freed, 0.0, most_freed_in_an_arena_);
    most_freed_in_an_arena_ = std::max(most_freed_in_an_arena_, freed);
  }

  /// The kernel merges neighbouring mappings, so each gap between blocks is judged by itself.
  void read_outside_blocks(const Mapping& mapping) {
    if (mapping.name == "[heap]") return;
    const std::span<const Block> blocks = blocks_in(mapping);
    const LastOwners& freed = request_.last_owners;
    if (mapping.start % arena_alignment == 0 &&
        (!blocks.empty() || freed.overlaps(mapping.start, mapping.end)))
      return read_thread_arena(mapping, blocks);
    if (std::ranges::any_of(blocks, [](const Block& block) { return block.weight != 0; }) &&
        std::ranges::none_of(blocks, [](const Block& block) {
          return block.source == trace::Source::sampled_arena;
        }))
      return;
    std::uint64_t start = mapping.start;
    const auto read_gap_up_to = [&](std::uint64_t end) {
      if (end > start + mib && !freed.overlaps(start, end))
        regions_.unattributed += double(pagemap_.count(start, end - start).exclusive);
    };
    for (const Block& block : blocks) {
      read_gap_up_to(block.address);
      start = std::max(start, block.address + block.size);
    }
    read_gap_up_to(mapping.end);
  }

  void read_anonymous(const Mapping& mapping, const Mapping* before) {
    auto kind = kind_of_anonymous(mapping, before);
    if (!kind) return read_outside_blocks(mapping);
    std::uint64_t bytes = bytes_before_first_block(mapping);
    if (kind == RowKind::static_data) {
      constexpr std::uint64_t min_bytes_to_read_elf = 256 * kib;
      if (bytes > min_bytes_to_read_elf) bytes = std::min(bytes, bss_bytes_of(before->name));
      if (is_profiler_file(*before)) kind = RowKind::profiler;
    }
    add(regions_.anonymous, {*kind}, pagemap_.count(mapping.start, bytes));
  }

  void read_file_mapping(const Mapping& mapping) {
    if (bytes_before_first_block(mapping) == 0 ||
        starts_with_any(mapping.name, {"/dev/", "/memfd:", "/SYSV"}))
      return;
    const ResidentPages pages = pagemap_.count(mapping.start, mapping.end - mapping.start);
    const bool is_profiler = is_profiler_file(mapping);
    add(mapping.is_writable ? regions_.anonymous : regions_.relocated,
        {is_profiler ? RowKind::profiler : RowKind::static_data}, pages);
    if (pages.file == 0 || !request_.with_files) return;
    add_to(regions_.files[std::hash<std::string>()(mapping.name)],
           is_profiler ? Holder{RowKind::profiler}
                       : Holder{RowKind::files, 0, labels_.number_of(file_name(mapping.name))},
           double(pages.file));
  }

  /// False if the mapping overlaps no reservation: a PROT_NONE block that `mprotect` may open
  /// later.
  bool read_reserved(const Mapping& mapping) {
    bool is_in_any = false;
    for (const Block& reserved : reservations_) {
      const std::uint64_t start = std::max(mapping.start, reserved.address);
      const std::uint64_t end = std::min(mapping.end, reserved.address + reserved.size);
      if (start >= end) continue;
      add(regions_.anonymous, {RowKind::allocated, reserved.stack, 0, true},
          pagemap_.count(start, end - start));
      is_in_any = true;
    }
    return is_in_any;
  }

  const RegionsRequest& request_;
  Pagemap pagemap_;
  std::vector<Block> blocks_;
  std::vector<Block> reservations_;
  std::string own_files_;
  Labels& labels_;
  Regions& regions_;
  double most_freed_in_an_arena_ = 0;
};

}  // namespace

void read_regions(const RegionsRequest& request, std::vector<Block> blocks, Labels& labels,
                  Regions& regions) {
  RegionReader(request, std::move(blocks), labels, regions).read(mappings_of(request.pid));
}

}  // namespace hiwater
