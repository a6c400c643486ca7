#pragma once

// An airspeed velocity (ASV) results folder has benchmarks.json, which lists the benchmarks, and a
// subfolder per machine, with machine.json and one result file per commit and environment.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json/reader.hpp"
#include "formats/format.hpp"

namespace hiwater {

/// One entry of benchmarks.json.
struct AsvBenchmark {
  std::string unit;
  std::string type;
  std::string version;  ///< As JSON, since asvdb's is a number. Empty if there is none.
  std::vector<std::string> param_names;
  std::vector<std::vector<std::string>> params;  ///< For each parameter, its values.
  std::vector<std::pair<std::string, std::string>> other_members;  ///< As JSON, to be written back.
};

using AsvBenchmarks = std::map<std::string, AsvBenchmark, std::less<>>;

AsvBenchmarks read_asv_benchmarks(const json::Node& root);
std::vector<std::vector<std::string>> read_asv_params(const json::Node& lists);

/// The metadata that a result file needs from its folder.
struct AsvFolder {
  std::shared_ptr<const AsvBenchmarks> benchmarks;
  std::map<std::string, std::string, std::less<>> machine;  ///< From machine.json.
};

/// Parses one result file. Returns nullopt if `root` is not one.
bool is_asv_result(const json::Node& root);
Record read_asv(const json::Node& root, const ReadHints& hints);

}  // namespace hiwater
