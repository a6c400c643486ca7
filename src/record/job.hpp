#pragma once

// A job is one command that runs as many ranks, on one node or on several.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text/units.hpp"

namespace hiwater {

/// What a record has when it is one rank's.
struct Rank {
  std::string job;  ///< As the launcher names it. Some give every job the same name.
  int attempt = 0;  ///< How many earlier jobs of that name this rank has seen in the folder.
  int number = 0;
  int count = 1;
  std::string node;
  double start_unix_time = 0;               ///< Where its timelines begin.
  std::map<std::string, Bytes> gpu_memory;  ///< Each device's size, by UUID.
  /// The lowest limit on its host memory, and the cgroup that has it, which other ranks may share.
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

/// The memory that came closest to being full, and the rank that held most of it.
struct TightestMemory {
  int rank = 0;
  std::string node;
  std::string memory;  ///< "host", or a device such as "nvidia:0".
  double peak = 0;
  double size = 0;

  double share() const { return peak / size; }
};

/// What a result has when it is merged from ranks.
struct JobDetails {
  std::vector<RankSummary> ranks;
  std::vector<NodeSummary> nodes;
  std::optional<TightestMemory> first_to_run_out;
  std::optional<int> explained_rank;  ///< Whose profiles and phases the result has.
};

}  // namespace hiwater
