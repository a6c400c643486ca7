#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/provenance.hpp"
#include "ops/feedback.hpp"

namespace hiwater {

struct LoadOptions {
  std::vector<std::string> paths;  ///< Files, folders, or "-" for standard input.
  std::string columns;             ///< The columns of a headerless nvidia-smi log.
  Overrides overrides;
};

struct FilesRead {
  int files = 0;
  int passed_over = 0;  ///< Files found in a folder and skipped, as they have no results.
};

/// Reads result files of any supported format. Records go to `take` one at a time, so that a large
/// folder is never in memory all at once.
FilesRead load_each(const LoadOptions& options, const std::function<void(Record)>& take,
                    const Feedback& feedback);

/// Returns all the records together, exactly as in their files, with no overrides applied.
std::vector<Record> load_records(const std::vector<std::string>& paths, const Feedback& feedback,
                                 const std::string& columns = {});

}  // namespace hiwater
