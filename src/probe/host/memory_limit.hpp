#pragma once

// OOM kills and cgroup memory limits. Tests pass another `root` for /proc and /sys.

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

/// The nearest of this process's cgroup and its ancestors whose limit has ever been reached.
std::optional<CgroupLimit> reached_cgroup_limit(const std::string& root = "");

/// The lowest limit among this process's cgroup and its ancestors.
std::optional<CgroupLimit> tightest_cgroup_limit(const std::string& root = "");

/// How much more this process and its children can take before the machine or a cgroup runs out.
std::optional<Bytes> available_memory(const std::string& root = "");

}  // namespace hiwater
