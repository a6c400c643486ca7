#pragma once

// Builds the recent history that `check` compares new results with. A hosted CI runner's CPU model
// varies from job to job. Times are comparable only within one model, but memory use does not
// depend on the CPU, so the memory metrics of all models are pooled into one history.

#include <vector>

#include "history/index/index.hpp"
#include "record/history/series.hpp"

namespace hiwater {

struct RecentHistory {
  /// Ends with the newest results, which form one `CodeState` of each machine.
  History history;
  /// The newest records. If memory is pooled, each is split into a non-memory and a memory record.
  std::vector<Record> newest;
};

/// `runs` are the base branch's runs that precede `newest`, oldest first.
RecentHistory recent_history(Index& index, const std::vector<StoredRun>& runs,
                             const std::vector<Record>& newest);

}  // namespace hiwater
