#pragma once

#include <optional>
#include <string>

#include "record/record.hpp"

namespace hiwater {

/// A series of results started by RAPIDS's asvdb library. asv joins results into one line only if
/// their `params` are equal, so new results must reuse these.
struct AsvdbSeries {
  Params params;               ///< gpu, cuda, machine, os and python.
  bool uses_format_1 = false;  ///< ASV's result format 1, the only one that asvdb reads.

  std::string file_name(const std::string& commit) const;
};

/// The series in the folder `results` that this machine should continue, or nullopt if asvdb has
/// not written there. `stated` params take precedence; the others come from the newest of the
/// result files that best match this machine.
std::optional<AsvdbSeries> find_asvdb_series(const std::string& results, const Machine& machine,
                                             const Params& stated);

}  // namespace hiwater
