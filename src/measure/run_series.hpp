#pragma once

#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// Folds the results of single runs into one. Failed runs are counted, but give their figures only
/// while no run has succeeded.
class RunSeries {
 public:
  void add(Result run);

  /// There must have been a run. Timeline and processes are those of the run with the highest peak.
  Result result() const;

 private:
  std::optional<Result> succeeded_;
  std::optional<Result> failed_;
  RunCounts counts_;
  std::vector<std::string> warnings_;
};

}  // namespace hiwater
