#include "trace/host/regions.hpp"

#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "base/text/text.hpp"
#include "probe/host/address_space.hpp"

namespace hiwater {
namespace {

using trace::Block;

/// The size of a module's .bss, to which the kernel may have joined the next mapping.
std::uint64_t zeroed_bytes_of(const std::string& path) {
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

/// The kernel joins neighbouring anonymous mappings, so these are known by what lies before them.
std::optional<RowKind> kind_of_anonymous(const Mapping& mapping, const Mapping* before) {
  constexpr std::uint64_t largest_guard = 64 * kib;
  constexpr std::uint64_t arena_alignment = 64 * mib;  // Of glibc's heaps for threads.
  if (mapping.name == "[stack]") return RowKind::stacks;
  if (!before || before->end != mapping.start || mapping.name == "[heap]") return std::nullopt;
  if (before->is_of_a_file() && before->is_writable) return RowKind::static_data;
  const bool is_guarded = !before->is_readable && !before->is_of_a_file() &&
                          before->end - before->start <= largest_guard;
  if (is_guarded && mapping.start % arena_alignment != 0) return RowKind::stacks;
  return std::nullopt;
}

class RegionReader {
 public:
  RegionReader(const RegionsWanted& wanted, std::vector<Block> blocks, Labels& labels,
               Regions& found)
      : wanted_(wanted),
        pagemap_(wanted.pid),
        blocks_(std::move(blocks)),
        own_files_(file_name(wanted.trace_folder) + "/"),
        labels_(labels),
        found_(found) {
    std::erase_if(blocks_, [](const Block& block) { return block.address == 0; });
    std::sort(blocks_.begin(), blocks_.end(),
              [](auto& a, auto& b) { return a.address < b.address; });
    std::copy_if(blocks_.begin(), blocks_.end(), std::back_inserter(reservations_), is_reservation);
    std::erase_if(blocks_, is_reservation);
  }

  void read(const std::vector<Mapping>& mappings) {
    if (wanted_.with_files) found_ = {};
    found_.anonymous.clear();
    const Mapping* before = nullptr;
    for (const Mapping& mapping : mappings) {
      if (mapping.is_of_a_file()) {
        if (mapping.is_writable || (mapping.is_readable && wanted_.with_files))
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

  bool is_ours(const Mapping& mapping) const {
    return mapping.name.find(own_files_) != std::string::npos;
  }

  /// The bytes from its start to the first block in it.
  std::uint64_t free_of_blocks(const Mapping& mapping) const {
    const auto next = std::partition_point(blocks_.begin(), blocks_.end(), [&](const Block& block) {
      return block.address + block.size <= mapping.start;
    });
    const std::uint64_t end = next == blocks_.end() ? mapping.end : next->address;
    const std::uint64_t page = Pagemap::page_bytes();
    return (std::clamp(end, mapping.start, mapping.end) - mapping.start) / page * page;
  }

  void add(Shares& shares, const Holder& holder, const ResidentPages& pages) const {
    // In a process that is alone, they are the zero page. So are most of our own.
    const bool counts_common = wanted_.kin == Kin::eldest && holder.kind != RowKind::profiler;
    add_to(shares, holder, double(pages.exclusive + (counts_common ? pages.common : 0)));
  }

  void read_anonymous(const Mapping& mapping, const Mapping* before) {
    auto kind = kind_of_anonymous(mapping, before);
    if (!kind) return;
    std::uint64_t bytes = free_of_blocks(mapping);
    if (kind == RowKind::static_data) {
      constexpr std::uint64_t not_worth_a_look = 256 * kib;
      if (bytes > not_worth_a_look) bytes = std::min(bytes, zeroed_bytes_of(before->name));
      if (is_ours(*before)) kind = RowKind::profiler;
    }
    add(found_.anonymous, {*kind}, pagemap_.count(mapping.start, bytes));
  }

  void read_file_mapping(const Mapping& mapping) {
    if (free_of_blocks(mapping) == 0 ||
        starts_with_any(mapping.name, {"/dev/", "/memfd:", "/SYSV"}))
      return;
    const ResidentPages pages = pagemap_.count(mapping.start, mapping.end - mapping.start);
    const bool is_profiler = is_ours(mapping);
    add(mapping.is_writable ? found_.anonymous : found_.relocated,
        {is_profiler ? RowKind::profiler : RowKind::static_data}, pages);
    if (pages.file == 0 || !wanted_.with_files) return;
    add_to(found_.files[std::hash<std::string>()(mapping.name)],
           is_profiler ? Holder{RowKind::profiler}
                       : Holder{RowKind::files, 0, labels_.number_of(file_name(mapping.name))},
           double(pages.file));
  }

  /// False if it is in no reservation.
  bool read_reserved(const Mapping& mapping) {
    bool is_in_any = false;
    for (const Block& reserved : reservations_) {
      const std::uint64_t start = std::max(mapping.start, reserved.address);
      const std::uint64_t end = std::min(mapping.end, reserved.address + reserved.size);
      if (start >= end) continue;
      add(found_.anonymous, {RowKind::allocated, reserved.stack},
          pagemap_.count(start, end - start));
      is_in_any = true;
    }
    return is_in_any;
  }

  const RegionsWanted& wanted_;
  Pagemap pagemap_;
  std::vector<Block> blocks_;
  std::vector<Block> reservations_;
  std::string own_files_;
  Labels& labels_;
  Regions& found_;
};

}  // namespace

void read_regions(const RegionsWanted& wanted, std::vector<Block> blocks, Labels& labels,
                  Regions& regions) {
  RegionReader(wanted, std::move(blocks), labels, regions).read(mappings_of(wanted.pid));
}

}  // namespace hiwater
