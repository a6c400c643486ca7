#pragma once

// How a result's metrics become ASV benchmarks, each of which has one number and one unit.

#include <string>
#include <vector>

#include "formats/asv/folder.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Whether a result's name is its benchmark's, or gains a suffix for each metric.
enum class AsvNames { by_metric, as_given };

struct AsvCell {
  std::string benchmark;
  std::string version;  ///< As JSON, if the result has its own.
  Params params;
  bool fits_listing = true;  ///< If not, it is of an older version, and keeps its own parameters.
  Status status = Status::ok;
  Metric metric;  ///< In the benchmark's unit.
};

/// Adds to `listed` what it lacks. A benchmark that is there keeps its name and unit.
std::vector<AsvCell> asv_cells_of(const Record& record, AsvNames names, AsvBenchmarks& listed);

/// A cell's value for each of the benchmark's parameters, with "None" for those that it lacks.
std::vector<std::string> asv_values_of(const AsvCell& cell, const AsvBenchmark& benchmark);

/// For a part of a path.
std::string safe_file_name(const std::string& name);

}  // namespace hiwater
