#pragma once

#include <functional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

struct FoundRecords {
  std::vector<Record> records;
  int files = 0;
  int passed_over = 0;                ///< Files skipped in a folder search: they hold no results.
  std::vector<std::string> warnings;  ///< About skipped files that the user may have meant to read.
};

/// Reads files and searches folders; "-" is standard input. Throws if a named file holds no
/// results, or if a malformed file in a folder looks like a results file. If `on_record` is given,
/// records are streamed to it and `FoundRecords::records` stays empty.
FoundRecords read_paths(const std::vector<std::string>& paths, const std::string& columns = {},
                        const std::function<void(Record)>& on_record = {});

}  // namespace hiwater
