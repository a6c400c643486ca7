#pragma once

#include <string>

#include "base/text/units.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct PruneOptions {
  std::string before;  ///< A date or a commit.
  HistoryLocation database;
};

struct PruneAnswer {
  std::size_t runs = 0;
  Bytes bytes = 0;
};

/// Drops the timelines, process lists, stacks and profiles of older runs. Their figures stay.
PruneAnswer prune_history(const PruneOptions& options);

}  // namespace hiwater
