#pragma once

// Shared by Google Benchmark's three readers. Its output has one row per repetition or aggregate
// (mean, median, stddev, …), and `GbenchCases` gathers those rows into one result per case.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

struct GbenchRow {
  std::string_view name;
  std::string_view aggregate;  ///< "mean" and the like, or empty for a repetition.
  /// (family_index, per_family_instance_index), which distinguishes cases with the same name.
  /// Without it, only consecutive rows can belong to one case.
  std::optional<std::pair<double, double>> instance;
  std::optional<double> iterations;
  Status status = Status::ok;
  std::string_view message;
  /// In base units. A figure that is not finite has no value.
  std::vector<std::pair<std::string_view, std::optional<double>>> figures;
};

class GbenchCases {
 public:
  static constexpr std::size_t rows_of_lookahead = 2;

  void add(const GbenchRow& row);

  /// For formats that mark an aggregate only by a name suffix, as in "BM_x_mean": moves the suffix
  /// to `row.aggregate`. Only the names and iterations of `rows_of_lookahead` following rows are
  /// used.
  void move_suffix_to_aggregate(GbenchRow& row, std::span<const GbenchRow> following) const;

  std::vector<Result> finish() &&;

 private:
  Result& case_of(const GbenchRow& row);
  Metric& metric_for(Result& result, std::string_view column);
  std::string_view last_name() const {
    return results_.empty() ? std::string_view() : results_[last_].name;
  }

  std::vector<Result> results_;
  std::map<std::tuple<double, double, std::string>, std::size_t> by_instance_;
  std::size_t last_ = 0;  // Index in `results_` of the previous row's case.
  std::optional<std::pair<double, double>> last_instance_;
  bool last_was_aggregate_ = false;
  std::optional<double> last_iterations_;
  /// Metric index by (case, name), for the metrics beyond those that are searched linearly.
  std::map<std::pair<std::size_t, std::string>, std::size_t> later_metrics_;
};

}  // namespace hiwater
