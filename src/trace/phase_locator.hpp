#pragma once

#include <memory>
#include <vector>

#include "phases/phase_table.hpp"

namespace hiwater {

/// Tells which phase a process was in at a recent time. One thread may use it.
class PhaseLocator {
 public:
  /// `keeper` is the process that holds the phase table.
  explicit PhaseLocator(pid_t keeper)
      : table_(phases::map_phase_table_of(keeper), phases::unmap_phase_table) {}

  /// Reads the phases that are open, and those that have ended since the last call.
  void refresh();

  /// The phase that the process had entered last, of those that were open then. If `thread` had one
  /// of its own, that is preferred.
  phases::NodeId node_at(std::int64_t nanoseconds, pid_t pid, pid_t thread = 0) const;

  std::int64_t refreshed_at_nanoseconds() const { return refreshed_at_nanoseconds_; }

 private:
  std::unique_ptr<phases::PhaseTable, void (*)(phases::PhaseTable*)> table_;
  std::uint64_t spans_read_ = 0;
  std::int64_t refreshed_at_nanoseconds_ = 0;
  std::vector<phases::Span> open_;
  std::vector<phases::Span> ended_;  // By the time of their end.
};

}  // namespace hiwater
