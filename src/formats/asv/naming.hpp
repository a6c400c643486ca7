#pragma once

// Maps a result's metrics to ASV benchmarks. An ASV benchmark has a single number and unit, so each
// metric becomes a benchmark. `listed` is always the content of benchmarks.json.

#include <string>
#include <vector>

#include "formats/asv/folder.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Benchmarks are named "<result>.<metric>" (just "<result>" for time), or keep the result's name.
enum class AsvNames { by_metric, as_given };

/// One value in a result file: one benchmark at one combination of parameters.
struct AsvCell {
  std::string benchmark;
  std::string version;  ///< As JSON, if the result has its own.
  Params params;
  /// False for a version other than the listed one. Such a cell keeps its own parameters.
  bool has_listed_version = true;
  Status status = Status::ok;
  Metric metric;  ///< In the benchmark's unit.
};

/// Converts a record to cells, and adds any new benchmarks and parameter values to `listed`. A
/// benchmark that is already listed keeps its name and unit.
std::vector<AsvCell> asv_cells_of(const Record& record, AsvNames names, AsvBenchmarks& listed);

/// The cell's value for each of the benchmark's parameters, or "None" where the cell has no value.
std::vector<std::string> asv_values_of(const AsvCell& cell, const AsvBenchmark& benchmark);

/// Makes `name` safe as a path component. An altered name gets a digest, to keep it unique.
std::string safe_file_name(const std::string& name);

}  // namespace hiwater
