#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/provenance.hpp"
#include "ops/feedback.hpp"

namespace hiwater {

struct LoadOptions {
  std::vector<std::string> paths;  ///< Files, folders, or "-" for standard input.
  std::string columns;             ///< Of an nvidia-smi log with no header.
  Overrides overrides;
};

struct FilesRead {
  int files = 0;
  int passed_over = 0;  ///< Files in folders that hold no results.
};

/// Reads any tool's results. They go to `take` one by one, so that a large folder is never in
/// memory whole.
FilesRead load_each(const LoadOptions& options, const std::function<void(Record)>& take,
                    const Feedback& feedback);

/// The same at once, and as their files have them.
std::vector<Record> load_records(const std::vector<std::string>& paths, const Feedback& feedback,
                                 const std::string& columns = {});

}  // namespace hiwater
