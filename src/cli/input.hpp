#pragma once

#include <string>
#include <vector>

#include "cli/args/output.hpp"
#include "formats/read_paths.hpp"

namespace hiwater {

/// The records in files and folders, after a warning for each that was passed over.
inline std::vector<Record> records_in(const std::vector<std::string>& paths) {
  FoundRecords found = read_paths(paths);
  for (const std::string& warning : found.warnings) warn(warning);
  return std::move(found.records);
}

}  // namespace hiwater
