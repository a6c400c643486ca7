#pragma once

#include <string>

#include "ops/history/load.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct ImportOptions {
  LoadOptions input;
  HistoryLocation database;
};

struct ImportAnswer {
  int added = 0;
  int already_stored = 0;
  FilesRead read;
  std::string history_name;
};

/// Adds all of the files' records to the history, or none.
ImportAnswer import_results(const ImportOptions& options, const Feedback& feedback);

}  // namespace hiwater
