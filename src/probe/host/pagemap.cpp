#include "probe/host/pagemap.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>

#include "base/if_known.hpp"
#include "base/text/text.hpp"
#include "probe/host/process.hpp"

namespace hiwater {
namespace {

/// Reading every entry of a smaller range is as quick as any other way.
constexpr std::uint64_t large_range_bytes = 64 * mib;

/// Without the ioctl, smaps takes over once this much empty address space has been read.
constexpr Bytes max_empty_bytes_to_read = 8 * gib;

/// Without the ioctl, the largest part of a mapping whose entries are read, in up to 0.25 s.
constexpr std::uint64_t max_part_bytes_to_read = 64 * gib;

/// The kernel's `page_region` and `pm_scan_arg`, which older headers lack.
struct PageRegion {
  std::uint64_t start, end, categories;
};
struct ScanRequest {
  std::uint64_t size, flags, start, end, walk_end, regions, max_regions, max_pages;
  std::uint64_t inverted_categories, required_categories, any_of_categories, returned_categories;
};
constexpr auto pagemap_scan = _IOWR('f', 16, ScanRequest);
constexpr std::uint64_t present_category = 1U << 3U;
constexpr std::uint64_t zero_page_category = 1U << 5U;

constexpr std::array page_kinds{&ResidentPages::exclusive, &ResidentPages::shared_anonymous,
                                &ResidentPages::file};

/// Counts pages in ascending order, reading their entries in batches.
class EntryCounter {
 public:
  EntryCounter(const Pagemap& pagemap, std::uint64_t start, std::uint64_t end)
      : pagemap_(pagemap), end_page_(page_after(end)) {
    pages.range = Bytes((end_page_ - start / page_bytes_) * page_bytes_);
  }

  /// False if the entries cannot be read.
  bool add(std::uint64_t start, std::uint64_t end) {
    for (std::uint64_t page = start / page_bytes_, last = page_after(end); page < last; ++page) {
      if (page >= batch_end_ && !read_batch_from(page)) return false;
      const std::uint64_t entry = batch_[page - batch_start_];
      if ((entry & Pagemap::present) == 0) continue;
      Bytes& anonymous =
          (entry & Pagemap::exclusive) != 0 ? pages.exclusive : pages.shared_anonymous;
      ((entry & Pagemap::file_or_shared) != 0 ? pages.file : anonymous) += Bytes(page_bytes_);
    }
    return true;
  }

  ResidentPages pages;

 private:
  std::uint64_t page_after(std::uint64_t end) const {
    return (end + page_bytes_ - 1) / page_bytes_;
  }

  bool read_batch_from(std::uint64_t page) {
    batch_start_ = page;
    batch_end_ = std::min<std::uint64_t>(page + batch_.size(), end_page_);
    return pagemap_.read(page, std::span(batch_).first(batch_end_ - page));
  }

  const Pagemap& pagemap_;
  std::uint64_t page_bytes_ = Pagemap::page_bytes();
  std::uint64_t end_page_;
  std::uint64_t batch_start_ = 0;
  std::uint64_t batch_end_ = 0;
  std::array<std::uint64_t, 2048> batch_;
};

}  // namespace

std::uint64_t Pagemap::page_bytes() {
  static const auto bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return bytes;
}

Pagemap::Pagemap(pid_t pid, ScanIoctl scan_ioctl)
    : pid_(pid),
      file_(::open(fmt::format("/proc/{}/pagemap", pid).c_str(), O_RDONLY | O_CLOEXEC)),
      has_ioctl_(scan_ioctl == ScanIoctl::if_available) {}

bool Pagemap::read(std::uint64_t first_page, std::span<std::uint64_t> entries) const {
  return ::pread(file_.number(), entries.data(), entries.size_bytes(),
                 off_t(first_page * sizeof first_page)) == ssize_t(entries.size_bytes());
}

ResidentPages Pagemap::count(std::uint64_t start, std::uint64_t bytes) const {
  return bytes < large_range_bytes ? count_every_entry(start, start + bytes)
                                   : count_written(start, bytes);
}

ResidentPages Pagemap::count_written(std::uint64_t start, std::uint64_t bytes) const {
  if (const auto pages = count_with_ioctl(start, start + bytes)) return *pages;
  if (bytes >= large_range_bytes && empty_bytes_read_ + Bytes(bytes) > max_empty_bytes_to_read)
    return count_from_smaps(start, start + bytes);
  const ResidentPages pages = count_every_entry(start, start + bytes);
  empty_bytes_read_ += pages.range - pages.resident();
  return pages;
}

std::optional<ResidentPages> Pagemap::count_with_ioctl(std::uint64_t start,
                                                       std::uint64_t end) const {
  if (!has_ioctl_) return std::nullopt;
  EntryCounter counter(*this, start, end);
  std::array<PageRegion, 256> regions{};
  ScanRequest request{.size = sizeof request,
                      .start = start / page_bytes() * page_bytes(),
                      .regions = reinterpret_cast<std::uintptr_t>(regions.data()),
                      .max_regions = regions.size(),
                      .inverted_categories = zero_page_category,
                      .required_categories = present_category | zero_page_category};
  request.end = request.start + counter.pages.range;
  for (; request.start < request.end; request.start = request.walk_end) {
    const int found = ::ioctl(file_.number(), pagemap_scan, &request);
    has_ioctl_ = found >= 0;
    if (!has_ioctl_) return std::nullopt;
    for (const PageRegion& region : std::span(regions).first(found)) {
      if (!counter.add(region.start, region.end)) return ResidentPages{};
    }
  }
  // The ioctl finds no pages in a process that has ended, where a read fails.
  if (std::array<std::uint64_t, 1> entry{}; !read(start / page_bytes(), entry))
    return ResidentPages{};
  counter.pages.excludes_zero_page = true;
  return counter.pages;
}

ResidentPages Pagemap::count_every_entry(std::uint64_t start, std::uint64_t end) const {
  EntryCounter counter(*this, start, end);
  return counter.add(start, end) ? counter.pages : ResidentPages{};
}

const std::vector<Pagemap::SmapsEntry>& Pagemap::smaps() const {
  if (!smaps_.empty()) return smaps_;
  const std::string text = if_known(read_file(fmt::format("/proc/{}/smaps", pid_))).value_or("");
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t last_line = std::min(rest.find("\nVmFlags:"), rest.size() - 1);
    const std::string_view entry = rest.substr(0, rest.find('\n', last_line + 1));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    const Mapping mapping = parse_maps_line(entry.substr(0, entry.find('\n')));
    const auto field = [&](const char* key) { return size_field(entry, key).value_or(0); };
    const Bytes anonymous = field("Anonymous:");
    const Bytes private_anonymous =
        std::min(anonymous, field("Private_Clean:") + field("Private_Dirty:"));
    smaps_.push_back({mapping.start,
                      mapping.end,
                      {Bytes(mapping.end - mapping.start), private_anonymous,
                       anonymous - private_anonymous, field("Rss:") - anonymous}});
  }
  return smaps_;
}

/// The kernel merges neighbouring mappings, so a block may be only a part of one. The entries are
/// then read, of either the part or the rest. If both are too large, the pages are split by size.
ResidentPages Pagemap::count_part_of(const SmapsEntry& mapping, std::uint64_t start,
                                     std::uint64_t end) const {
  const std::uint64_t part_bytes = end - start;
  const std::uint64_t rest_bytes = mapping.end - mapping.start - part_bytes;
  ResidentPages pages = mapping.pages;
  pages.range = Bytes(part_bytes);
  if (pages.resident() == 0) return pages;
  if (std::min(part_bytes, rest_bytes) > max_part_bytes_to_read) {
    const double fraction = double(part_bytes) / double(mapping.pages.range);
    for (const auto kind : page_kinds) pages.*kind = Bytes(fraction * double(pages.*kind));
    return pages;
  }
  if (part_bytes <= rest_bytes) return count_every_entry(start, end);
  for (const ResidentPages& rest :
       {count_every_entry(mapping.start, start), count_every_entry(end, mapping.end)}) {
    for (const auto kind : page_kinds) pages.*kind = std::max<Bytes>(pages.*kind - rest.*kind, 0);
  }
  return pages;
}

ResidentPages Pagemap::count_from_smaps(std::uint64_t start, std::uint64_t end) const {
  ResidentPages found;
  for (auto mapping = std::ranges::upper_bound(smaps(), start, {}, &SmapsEntry::end);
       mapping != smaps().end() && mapping->start < end; ++mapping) {
    const ResidentPages part =
        count_part_of(*mapping, std::max(start, mapping->start), std::min(end, mapping->end));
    found.range += part.range;
    for (const auto kind : page_kinds) found.*kind += part.*kind;
  }
  return found;
}

}  // namespace hiwater
