#pragma once

// A hosted runner has now one model of CPU and now another. Each model has a history of times of
// its own, but the memory that code needs is the same on all, so that is one history.

#include <vector>

#include "history/index/index.hpp"
#include "record/history/series.hpp"

namespace hiwater {

struct RecentHistory {
  History history;             ///< It ends with the newest results, as one state of each machine.
  std::vector<Record> newest;  ///< As the history has them: with their memory apart, if it is.
};

/// `runs` are those of the base before `newest`, in order.
RecentHistory recent_history(Index& index, const std::vector<StoredRun>& runs,
                             const std::vector<Record>& newest);

}  // namespace hiwater
