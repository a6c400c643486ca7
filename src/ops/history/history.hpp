#pragma once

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
  // These are for series and figures. The last two are each a date or a commit.
  std::optional<std::string> branch;
  std::optional<std::string> since;
  std::optional<std::string> until;
};

/// The series whose case and metric hold the pattern.
History stored_series(const HistoryQuery& query, const Feedback& feedback);

/// The runs with a case that holds the pattern, in the order in which they were added.
std::vector<RunListing> stored_runs(const HistoryQuery& query);

/// Records with nothing but the figures of that name and metric, of every branch and oldest first.
/// An empty one stands for any, and so does a `*` within one.
void read_stored_figures(const HistoryQuery& query, const std::string& name,
                         const std::string& metric, const std::function<void(const Record&)>& take);

/// Every record's line of JSON, oldest first.
std::vector<std::string> stored_lines(const HistoryLocation& database);

}  // namespace hiwater
