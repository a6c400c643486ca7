#pragma once

// What hiwater notes of a run's phases, beside what is on the board.

#include <array>
#include <vector>

#include "base/text/units.hpp"
#include "phases/phase_table.hpp"

namespace hiwater {

/// For each phase, the most that a level may have been while it was active.
class PhaseCeilings {
 public:
  /// Of the phases that have been active since the last call.
  void note(phases::PhaseTable& board, Bytes ceiling) {
    counts_.resize(board.node_count());
    ceilings_.resize(counts_.size());
    const auto raise = [&](std::size_t node) {
      if (node < ceilings_.size()) ceilings_[node] = std::max(ceilings_[node], ceiling);
    };
    for (std::size_t node = 0; node < counts_.size(); ++node) {
      if (const std::int64_t count = board.nodes[node].count; count != counts_[node]) {
        counts_[node] = count;
        raise(node);
      }
    }
    for (const phases::Entry& entry : board.used_entries()) {
      if (entry.start != 0) raise(entry.node);
    }
  }

  Bytes of(phases::NodeId node) const { return node < ceilings_.size() ? ceilings_[node] : 0; }

 private:
  std::vector<std::int64_t> counts_;
  std::vector<Bytes> ceilings_;
};

struct PhaseObservations {
  std::int64_t start_nanoseconds = 0;
  std::vector<phases::Span> spans;
  std::vector<phases::Span> unfinished;  ///< Their processes ended in them. The latest are kept.
  PhaseCeilings host_ceilings;
  PhaseCeilings polled_ceilings;  ///< Of the host too, between two polls of a resident size.
  PhaseCeilings gpu_ceilings;
};

}  // namespace hiwater
