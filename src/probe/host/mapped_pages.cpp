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

constexpr std::uint64_t pages_a_stretch = 512;
constexpr std::uint64_t present_file_page = Pagemap::present | Pagemap::of_a_file;
// Walking takes about 1 ms a GiB, even where nothing is resident.
constexpr std::uint64_t most_mapped_bytes = std::uint64_t{256} << 30U;

/// Those of tmpfs, whose pages the kernel counts as shared memory. Its own has no mount.
std::set<dev_t> memory_devices() {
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

bool MappedPages::walk(const Pagemap& pagemap, const Mapping& mapping, MappedShare& share) {
  static const std::set<dev_t> in_memory = memory_devices();
  Bytes& first_seen = in_memory.contains(mapping.file.first) ? share.shared : share.file;
  const bool is_counted_whole = counted_whole_.contains(mapping.file);
  const std::uint64_t page_bytes = Pagemap::page_bytes();
  const auto page = static_cast<Bytes>(page_bytes);
  const std::uint64_t pages = (mapping.end - mapping.start) / page_bytes;
  std::array<std::uint64_t, pages_a_stretch> entries;
  for (std::uint64_t done = 0, count = 0; done < pages; done += count) {
    const std::uint64_t offset = mapping.offset / page_bytes + done;
    count = std::min(pages - done, pages_a_stretch - offset % pages_a_stretch);
    if (!pagemap.read(mapping.start / page_bytes + done, std::span(entries).first(count)))
      return false;
    Users* users = nullptr;
    for (std::uint64_t i = 0; i < count; ++i) {
      if ((entries[i] & present_file_page) != present_file_page) continue;
      if (!users)
        users = &stretches_.try_emplace({mapping.file, offset / pages_a_stretch}, pages_a_stretch)
                     .first->second;
      const std::uint16_t last =
          std::exchange((*users)[(offset + i) % pages_a_stretch], processes_);
      if (last == processes_) share.aliased += page;
      if (is_counted_whole) share.in_open_files += page;
      if (last == 0 && !is_counted_whole) first_seen += page;
    }
  }
  return true;
}

std::optional<MappedShare> MappedPages::add(pid_t pid) {
  const Pagemap pagemap(pid);
  std::vector<Mapping> mappings = mappings_of(pid);
  if (!pagemap || mappings.empty()) return std::nullopt;
  std::erase_if(mappings, [](const Mapping& mapping) { return !mapping.is_of_a_file(); });
  std::uint64_t bytes = 0;
  for (const Mapping& mapping : mappings) bytes += mapping.end - mapping.start;
  if (bytes > most_mapped_bytes) return std::nullopt;
  if (++processes_ == 0) ++processes_;
  MappedShare share;
  for (const Mapping& mapping : mappings) {
    if (!walk(pagemap, mapping, share)) return std::nullopt;
  }
  return share;
}

}  // namespace hiwater
