#include "probe/host/memory_limit.hpp"

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/if_known.hpp"
#include "base/text/text.hpp"
#include "probe/host/process.hpp"

namespace hiwater {
namespace {

/// The number after `key`, or with no key the file's only number.
std::optional<std::int64_t> number_in(const std::string& path, std::string_view key = {}) {
  const auto text = read_file(path);
  if (!text) return std::nullopt;
  return to_number<std::int64_t>(key.empty() ? trim(text.value())
                                             : value_of(text.value(), key).value_or(""));
}

std::optional<Bytes> reached_limit_of(const std::string& folder) {
  if (number_in(folder + "/memory.events", "oom ") > 0) return number_in(folder + "/memory.max");
  if (number_in(folder + "/memory.failcnt") > 0)
    return number_in(folder + "/memory.limit_in_bytes");
  return std::nullopt;
}

struct Cgroup {
  std::string name;
  std::string folder;
};

/// This process's memory cgroup and its ancestors. The root of the mount is included, because a
/// container sees its own cgroup there, whatever path /proc/self/cgroup gives.
std::vector<Cgroup> own_cgroups(const std::string& root) {
  std::vector<Cgroup> cgroups;
  const std::string memberships = if_known(read_file(root + "/proc/self/cgroup")).value_or("");
  for (const std::string_view line : split(memberships, '\n')) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string_view::npos) continue;
    const std::string mount = root + (is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    for (std::string path(line.substr(std::min(line.find('/'), line.size())));;
         path.resize(path.rfind('/'))) {
      cgroups.push_back({path.empty() ? "/" : path, mount + path});
      if (path.empty()) break;
    }
  }
  return cgroups;
}

/// Version 1 of cgroups spells "no limit" as a huge number.
std::optional<Bytes> limit_of(const std::string& folder) {
  const auto bytes = number_in(folder + "/memory.max");
  const auto v1_bytes = number_in(folder + "/memory.limit_in_bytes");
  return bytes ? bytes : v1_bytes < Bytes{1} << 60U ? v1_bytes : std::nullopt;
}

/// The cgroup's anonymous and shared memory. The page cache is left out, as it can be reclaimed.
Bytes used_in(const std::string& folder) {
  const std::string statistics = folder + "/memory.stat";
  Bytes used = 0;
  for (const char* key : {"anon ", "total_rss "}) used += number_in(statistics, key).value_or(0);
  return used + number_in(statistics, "total_shmem ")
                    .value_or(number_in(statistics, "shmem ").value_or(0));
}

}  // namespace

std::optional<std::int64_t> out_of_memory_kills(const std::string& root) {
  return number_in(root + "/proc/vmstat", "oom_kill ");
}

std::optional<CgroupLimit> reached_cgroup_limit(const std::string& root) {
  for (const Cgroup& cgroup : own_cgroups(root)) {
    if (const auto bytes = reached_limit_of(cgroup.folder)) return CgroupLimit{cgroup.name, *bytes};
  }
  return std::nullopt;
}

std::optional<CgroupLimit> tightest_cgroup_limit(const std::string& root) {
  std::optional<CgroupLimit> tightest;
  for (const Cgroup& cgroup : own_cgroups(root)) {
    const auto bytes = limit_of(cgroup.folder);
    if (bytes && (!tightest || *bytes <= tightest->bytes)) tightest = {cgroup.name, *bytes};
  }
  return tightest;
}

std::optional<Bytes> available_memory(const std::string& root) {
  const std::string meminfo = if_known(read_file(root + "/proc/meminfo")).value_or("");
  std::optional<Bytes> available = size_field(meminfo, "MemAvailable:");
  for (const Cgroup& cgroup : own_cgroups(root)) {
    const auto limit = limit_of(cgroup.folder);
    if (!limit) continue;
    const Bytes left = std::max<Bytes>(*limit - used_in(cgroup.folder), 0);
    available = std::min(left, available.value_or(left));
  }
  return available;
}

}  // namespace hiwater
