#pragma once

// Read-only queries of the history database.

#include <functional>
#include <string>
#include <vector>

#include "ops/feedback.hpp"
#include "ops/history/location.hpp"
#include "record/history/run_listing.hpp"
#include "record/history/series.hpp"

namespace hiwater {

struct HistoryQuery {
  std::string pattern;  ///< Empty for everything.
  HistoryLocation database;
  // Only `stored_series` uses `branch`, and only `stored_series` and `read_stored_figures` use the
  // range. `since` and `until` are each a date or a commit.
  std::optional<std::string> branch;
  std::optional<std::string> since;
  std::optional<std::string> until;
};

/// The series whose case or metric name contains the pattern.
History stored_series(const HistoryQuery& query, const Feedback& feedback);

/// The runs with a case that contains the pattern, in insertion order.
std::vector<RunListing> stored_runs(const HistoryQuery& query);

/// Calls `take` with the records of every branch, oldest first, reduced to the figures that match
/// `name` and `metric`. An empty filter matches everything, and `*` is a wildcard.
void read_stored_figures(const HistoryQuery& query, const std::string& name,
                         const std::string& metric, const std::function<void(const Record&)>& take);

/// Every record's line of JSON, oldest first.
std::vector<std::string> stored_lines(const HistoryLocation& database);

}  // namespace hiwater
