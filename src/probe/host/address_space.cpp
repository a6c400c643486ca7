#include "probe/host/address_space.hpp"

#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "probe/host/process.hpp"

namespace hiwater {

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

}  // namespace hiwater
