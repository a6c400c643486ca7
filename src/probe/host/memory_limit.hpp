#pragma once

// What the kernel tells of running out of memory. Tests give another `root` for its files.

#include <cstdint>
#include <optional>
#include <string>

#include "base/text/units.hpp"

namespace hiwater {

/// How many processes the kernel has killed for lack of memory, on the whole machine.
std::optional<std::int64_t> out_of_memory_kills(const std::string& root = "");

struct CgroupLimit {
  std::string cgroup;
  Bytes bytes = 0;
};

/// Of this process's cgroup and those above it, the nearest whose limit has ever been reached.
std::optional<CgroupLimit> reached_cgroup_limit(const std::string& root = "");

/// Of the same cgroups, the one with the lowest limit.
std::optional<CgroupLimit> tightest_cgroup_limit(const std::string& root = "");

/// How much more this process and its children can take before the machine or a cgroup runs out.
std::optional<Bytes> available_memory(const std::string& root = "");

}  // namespace hiwater
