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
  std::optional<std::string> branch;  ///< If unset, every branch that is merged or checked out.
  std::optional<std::string> since;
  std::optional<std::string> until;
};

/// The series whose case or metric name contains the pattern.
History stored_series(const HistoryQuery& query, const Feedback& feedback);

/// The runs with a case that contains the pattern, in insertion order.
std::vector<RunListing> stored_runs(const HistoryQuery& query);

/// Calls `take` with the records of every branch, in git's order of commits, or by time where git
/// lacks them. Keeps only the metrics whose case matches `name` and whose own name matches
/// `metric`. An empty filter matches everything, and `*` is a wildcard.
void read_stored_figures(const HistoryQuery& query, const std::string& name,
                         const std::string& metric, const std::function<void(const Record&)>& take);

/// Every record's line of JSON, in the same order.
std::vector<std::string> stored_lines(const HistoryLocation& database);

}  // namespace hiwater
