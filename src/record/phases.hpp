#pragma once

#include <string>
#include <vector>

namespace hiwater {

/// Separates nested phases in a path, and the result's name from the path in a series name.
constexpr const char* phase_separator = " › ";

struct PhaseSpan {
  std::size_t path = 0;  ///< An index into `PhaseTimeline::paths`.
  double start_seconds = 0;
  double end_seconds = 0;
  int pid = 0;  ///< Not stored in records, nor is `thread`.
  int thread = 0;
};

/// When each phase of one run was active. An empty path means no phase.
struct PhaseTimeline {
  std::string host_peak;  ///< The path of the phase in which the host peak occurred.
  std::string gpu_peak;
  std::string died;  ///< The path of the phase in which the command died.

  std::vector<std::string> paths;
  std::vector<PhaseSpan> spans;  ///< Sorted by start. If there are very many, only the longest.
};

}  // namespace hiwater
