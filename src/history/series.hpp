#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/store.hpp"
#include "record/series.hpp"

namespace hiwater {

/// Oldest first: in git's order for the commits that `git_order` has, and else by time.
void put_in_order(std::vector<Record>& records, const std::vector<std::string>& git_order);

/// Every record of a store, in order, by the repository here if there is one.
std::vector<Record> load_in_order(Store& store);

/// `records` are in order. Failed and skipped results are left out, and shards of a commit merge.
std::vector<MetricSeries> series_of(const std::vector<Record>& records);

}  // namespace hiwater
