#pragma once

// An airspeed velocity (ASV) results folder has benchmarks.json, which lists the benchmarks, and a
// subfolder per machine, with machine.json and one result file per commit and environment.

#include <map>
#include <string>
#include <vector>

#include "base/json/reader.hpp"
#include "formats/format.hpp"

namespace hiwater {

/// One entry of benchmarks.json.
struct AsvBenchmark {
  std::string unit;
  std::string type;
  std::string version;  ///< As JSON, since the asvdb library writes a number. May be empty.
  std::vector<std::string> param_names;
  std::vector<std::vector<std::string>> params;  ///< For each parameter, its values.
  std::vector<std::pair<std::string, std::string>> other_members;  ///< As JSON, for an export.
};

using AsvBenchmarks = std::map<std::string, AsvBenchmark, std::less<>>;

AsvBenchmarks read_asv_benchmarks(const json::Node& root);

/// The metadata that a result file needs from its folder.
struct AsvFolder {
  AsvBenchmarks benchmarks;
  std::map<std::string, std::string, std::less<>> machine;  ///< From machine.json.
};

bool is_asv_result(const json::Node& root);
/// Parses one result file.
Record read_asv(const json::Node& root, const ReadHints& hints);

}  // namespace hiwater
