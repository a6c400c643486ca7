#include "probe/host/address_space.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "base/if_known.hpp"
#include "base/text/text.hpp"
#include "probe/host/process.hpp"

namespace hiwater {
namespace {

constexpr std::uint64_t max_pagemap_scan_bytes = 8 * gib;

/// "7f00-7f10 r-xp 00001000 fe:01 1234    /lib/libc.so.6"
Mapping parse_maps_line(std::string_view line) {
  const auto until = [&](char separator) {
    const std::string_view field = line.substr(0, line.find(separator));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
    return field;
  };
  const auto number = [&](char separator, int base = 16) {
    return to_number<std::uint64_t>(until(separator), base).value_or(0);
  };
  Mapping mapping{number('-'), number(' ')};
  const std::string_view access = until(' ');
  mapping.is_readable = access.starts_with('r');
  mapping.is_writable = access.find('w') != std::string_view::npos;
  mapping.offset = number(' ');
  const auto major_number = static_cast<unsigned>(number(':'));
  const auto minor_number = static_cast<unsigned>(number(' '));
  mapping.file = {makedev(major_number, minor_number), number(' ', 10)};
  mapping.name = trim(line);
  return mapping;
}

}  // namespace

bool Mapping::is_file_backed() const {
  if (!name.starts_with("/dev/")) return name.starts_with('/');
  return name.starts_with("/dev/shm/") || name.starts_with("/dev/zero");
}

pid_t living_thread_of(pid_t pid) {
  if (!read_link(fmt::format("/proc/{}/exe", pid)).empty()) return pid;
  for (const int thread : list_numbered(fmt::format("/proc/{}/task", pid))) {
    if (thread != pid) return thread;
  }
  return pid;
}

std::vector<Mapping> mappings_of(pid_t pid) {
  std::vector<Mapping> mappings;
  const auto maps = read_file(fmt::format("/proc/{}/maps", pid));
  for (const std::string_view line : split(maps ? maps.value() : std::string_view(), '\n')) {
    if (!line.empty()) mappings.push_back(parse_maps_line(line));
  }
  return mappings;
}

std::uint64_t Pagemap::page_bytes() {
  static const auto bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return bytes;
}

Pagemap::Pagemap(pid_t pid)
    : pid_(pid),
      file_(::open(fmt::format("/proc/{}/pagemap", pid).c_str(), O_RDONLY | O_CLOEXEC)) {}

bool Pagemap::read(std::uint64_t first_page, std::span<std::uint64_t> entries) const {
  return ::pread(file_.number(), entries.data(), entries.size_bytes(),
                 off_t(first_page * sizeof first_page)) == ssize_t(entries.size_bytes());
}

ResidentPages Pagemap::count(std::uint64_t start, std::uint64_t bytes) const {
  return bytes > max_pagemap_scan_bytes ? count_from_smaps(start, start + bytes)
                                        : count_from_pagemap(start, start + bytes);
}

ResidentPages Pagemap::count_from_pagemap(std::uint64_t start, std::uint64_t end) const {
  const std::uint64_t last = (end + page_bytes() - 1) / page_bytes();
  const auto page = static_cast<Bytes>(page_bytes());
  ResidentPages found;
  std::array<std::uint64_t, 2048> buffer;
  for (std::uint64_t next = start / page; next < last; next += buffer.size()) {
    const auto entries = std::span(buffer).first(std::min<std::size_t>(buffer.size(), last - next));
    if (!read(next, entries)) return {};
    found.range += page * std::ssize(entries);
    for (const std::uint64_t entry : entries) {
      if ((entry & present) == 0) continue;
      Bytes& anonymous = (entry & exclusive) != 0 ? found.exclusive : found.shared_anonymous;
      ((entry & file_or_shared) != 0 ? found.file : anonymous) += page;
    }
  }
  return found;
}

/// Counts from smaps. The kernel may have merged the range with neighbouring mappings. Their pages
/// are scanned and subtracted or, if the neighbours are huge too, split off in proportion to size.
ResidentPages Pagemap::count_from_smaps(std::uint64_t start, std::uint64_t end) const {
  if (smaps_.empty())
    smaps_ = if_known(read_file(fmt::format("/proc/{}/smaps", pid_))).value_or("");
  ResidentPages found;
  for (std::string_view rest = smaps_; !rest.empty();) {
    const std::size_t last_line = std::min(rest.find("\nVmFlags:"), rest.size() - 1);
    const std::string_view entry = rest.substr(0, rest.find('\n', last_line + 1));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    const Mapping mapping = parse_maps_line(entry.substr(0, entry.find('\n')));
    const std::uint64_t from = std::max(start, mapping.start);
    const std::uint64_t to = std::min(end, mapping.end);
    if (from >= to) continue;
    const auto field = [&](const char* key) { return size_field(entry, key).value_or(0); };
    const Bytes anonymous = field("Anonymous:");
    const Bytes private_anonymous =
        std::min(anonymous, field("Private_Clean:") + field("Private_Dirty:"));
    ResidentPages whole{Bytes(mapping.end - mapping.start), private_anonymous,
                        anonymous - private_anonymous, field("Rss:") - anonymous};
    for (const auto& [first, last] : {std::pair{mapping.start, from}, std::pair{to, mapping.end}}) {
      const ResidentPages neighbour = last - first <= max_pagemap_scan_bytes && first < last
                                          ? count_from_pagemap(first, last)
                                          : ResidentPages{};
      whole = {whole.range - neighbour.range, whole.exclusive - neighbour.exclusive,
               whole.shared_anonymous - neighbour.shared_anonymous, whole.file - neighbour.file};
    }
    const double fraction = std::min(double(to - from) / double(whole.range), 1.0);
    const auto add = [&](Bytes ResidentPages::*kind) {
      found.*kind += Bytes(fraction * double(std::max<Bytes>(whole.*kind, 0)));
    };
    for (const auto kind : {&ResidentPages::range, &ResidentPages::exclusive,
                            &ResidentPages::shared_anonymous, &ResidentPages::file})
      add(kind);
  }
  return found;
}

}  // namespace hiwater
