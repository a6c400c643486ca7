#pragma once

// What hiwater records about a run's phases, in addition to what is in the PhaseTable.

#include <algorithm>
#include <vector>

#include "base/text/units.hpp"
#include "phases/phase_table.hpp"

namespace hiwater {

/// For each phase, an upper bound on one gauge while the phase was open.
class PhaseUpperBounds {
 public:
  /// Raises the bound of every phase that has been open since the last call.
  void record(phases::PhaseTable& table, Bytes upper_bound) {
    counts_.resize(table.node_count());
    bounds_.resize(counts_.size());
    const auto raise_node = [&](std::size_t node) {
      if (node < bounds_.size()) bounds_[node] = std::max(bounds_[node], upper_bound);
    };
    for (std::size_t node = 0; node < counts_.size(); ++node) {
      if (const std::int64_t count = table.nodes[node].count; count != counts_[node]) {
        counts_[node] = count;
        raise_node(node);
      }
    }
    for (const phases::Entry& entry : table.used_entries()) {
      if (entry.start != 0) raise_node(entry.node);
    }
  }

  Bytes of(phases::NodeId node) const { return node < bounds_.size() ? bounds_[node] : 0; }

 private:
  std::vector<std::int64_t> counts_;
  std::vector<Bytes> bounds_;
};

struct PhaseObservations {
  std::int64_t start_nanoseconds = 0;
  std::vector<phases::Span> spans;
  std::vector<phases::Span> unfinished;  ///< Open when their process exited. The latest are kept.
  PhaseUpperBounds host_bounds;
  PhaseUpperBounds polled_bounds;  ///< Host memory between two RSS polls.
  PhaseUpperBounds gpu_bounds;
};

}  // namespace hiwater
