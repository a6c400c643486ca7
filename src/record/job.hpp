#pragma once

// A job is one command that runs as many ranks, on one node or on several.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text/units.hpp"

namespace hiwater {

/// Extra fields of a record that a single rank wrote.
struct Rank {
  std::string job;  ///< The launcher's name for the job. Some launchers reuse one name.
  int attempt = 0;  ///< How many earlier jobs of that name this rank has seen in the folder.
  int number = 0;
  int count = 1;
  std::string node;
  double start_unix_time = 0;               ///< The zero point of its timelines.
  std::map<std::string, Bytes> gpu_memory;  ///< Each device's size, by UUID.
  /// The lowest cgroup limit on the rank's host memory, and that cgroup. Ranks may share a cgroup.
  std::optional<Bytes> memory_limit;
  std::string limited_cgroup;
};

enum class RankStatus { ok, failed, died, missing };

inline constexpr std::array rank_status_names{"ok", "failed", "died", "missing"};

inline const char* name_of(RankStatus status) {
  return rank_status_names.at(static_cast<std::size_t>(status));
}

struct RankSummary {
  int number = 0;
  std::string node;
  RankStatus status = RankStatus::ok;
  std::string message;
  std::optional<double> seconds;
  std::optional<double> host_peak;
  std::optional<double> gpu_peak;
};

struct NodeSummary {
  std::string name;
  int ranks = 0;
  std::optional<double> host_peak;
  std::optional<double> gpu_peak;
};

/// The host or device memory that came closest to being full, and the rank that used most of it.
struct TightestMemory {
  int rank = 0;
  std::string node;
  std::string memory;  ///< "host", or a device such as "nvidia:0".
  double peak = 0;
  double size = 0;

  double share() const { return peak / size; }
};

/// Extra fields of a result that was merged from a job's ranks.
struct JobDetails {
  std::vector<RankSummary> ranks;
  std::vector<NodeSummary> nodes;
  std::optional<TightestMemory> first_to_run_out;
  std::optional<int> explained_rank;  ///< The rank whose profiles and phases the result has.
};

}  // namespace hiwater
