#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/asv/lineage.hpp"
#include "formats/asv/naming.hpp"

namespace hiwater {

/// Builds the result file of one commit, machine and environment, in format 2 or (for asvdb) 1.
class AsvResultFile {
 public:
  /// Loads an existing file. Rows that `add` does not touch are written back unchanged.
  void load(const json::Node& root, const AsvBenchmarks& listed);

  /// Replaces a loaded value with the same parameters. Duplicate added cells pool their samples.
  void add(const AsvCell& cell, const AsvBenchmark& benchmark);

  /// `context` supplies the commit, machine and environment. `series` is null except for asvdb.
  std::string to_json(const Record& context, const std::string& machine,
                      const std::string& environment, const AsvdbSeries* series) const;

 private:
  struct Entry {
    Status status;
    Metric metric;
    bool is_new;  // Added by this export, not loaded from the file.
  };
  struct Row {
    std::string version;
    std::vector<std::vector<std::string>> params;
    std::map<std::vector<std::string>, Entry> entries;
    std::vector<std::string> original_columns;  // As loaded, in JSON. Cleared by `add`.

    void put(const std::vector<std::string>& values, Entry incoming);
    std::vector<std::string> columns() const;
  };

  std::string to_format_1_json(const Record& context, const AsvdbSeries& series,
                               const Params& requirements) const;

  std::map<std::string, Row> rows_;
};

/// ASV's description of a machine, which appears in both machine.json and each result file.
Params asv_machine_facts(const Machine& machine, const std::string& name);

}  // namespace hiwater
