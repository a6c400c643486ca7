#include "probe/host/mapped_pages.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

constexpr std::uint64_t pages_per_chunk = 512;
constexpr std::uint64_t present_file_page = Pagemap::present | Pagemap::file_or_shared;
// Scanning takes about 1 ms per GiB, even where nothing is resident.
constexpr std::uint64_t max_mapped_bytes = std::uint64_t{256} << 30U;

/// The devices of tmpfs mounts, whose pages the kernel counts as shared memory. The kernel's
/// internal tmpfs is not in mountinfo, so a memfd is made to find its device.
std::set<dev_t> tmpfs_devices() {
  std::set<dev_t> devices;
  const Descriptor file(::memfd_create("", MFD_CLOEXEC));
  if (struct stat status{}; ::fstat(file.number(), &status) == 0) devices.insert(status.st_dev);
  const auto mounts = read_file("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts ? mounts.value() : std::string_view(), '\n')) {
    if (line.find(" - tmpfs ") == std::string_view::npos) continue;
    const auto numbers = split(words(line).at(2), ':');
    devices.insert(makedev(to_number<unsigned>(numbers.front()).value_or(0),
                           to_number<unsigned>(numbers.back()).value_or(0)));
  }
  return devices;
}

}  // namespace

bool MappedPages::scan(const Pagemap& pagemap, const Mapping& mapping, MappedShare& share) {
  static const std::set<dev_t> tmpfs = tmpfs_devices();
  Bytes& new_page_bytes = tmpfs.contains(mapping.file.first) ? share.shared : share.file;
  // An open memfd or /dev/shm file is counted elsewhere, with all of its pages, mapped or not.
  const bool is_counted_whole = counted_whole_.contains(mapping.file);
  const std::uint64_t page_bytes = Pagemap::page_bytes();
  const auto page = static_cast<Bytes>(page_bytes);
  const std::uint64_t pages = (mapping.end - mapping.start) / page_bytes;
  std::array<std::uint64_t, pages_per_chunk> entries;
  for (std::uint64_t done = 0, count = 0; done < pages; done += count) {
    const std::uint64_t offset = mapping.offset / page_bytes + done;
    count = std::min(pages - done, pages_per_chunk - offset % pages_per_chunk);
    if (!pagemap.read(mapping.start / page_bytes + done, std::span(entries).first(count)))
      return false;
    LastMappers* mappers = nullptr;
    for (std::uint64_t i = 0; i < count; ++i) {
      if ((entries[i] & present_file_page) != present_file_page) continue;
      if (!mappers)
        mappers = &chunks_.try_emplace({mapping.file, offset / pages_per_chunk}, pages_per_chunk)
                       .first->second;
      const std::uint16_t last_mapper =
          std::exchange((*mappers)[(offset + i) % pages_per_chunk], process_number_);
      if (last_mapper == process_number_) share.aliased += page;
      if (is_counted_whole) share.in_open_files += page;
      if (last_mapper == 0 && !is_counted_whole) new_page_bytes += page;
    }
  }
  return true;
}

std::optional<MappedShare> MappedPages::add(pid_t pid) {
  const Pagemap pagemap(pid);
  std::vector<Mapping> mappings = mappings_of(pid);
  if (!pagemap || mappings.empty()) return std::nullopt;
  std::erase_if(mappings, [](const Mapping& mapping) { return !mapping.is_file_backed(); });
  std::uint64_t bytes = 0;
  for (const Mapping& mapping : mappings) bytes += mapping.end - mapping.start;
  if (bytes > max_mapped_bytes) return std::nullopt;
  if (++process_number_ == 0) ++process_number_;  // 0 marks a page that no process has mapped.
  MappedShare share;
  for (const Mapping& mapping : mappings) {
    if (!scan(pagemap, mapping, share)) return std::nullopt;
  }
  return share;
}

}  // namespace hiwater
