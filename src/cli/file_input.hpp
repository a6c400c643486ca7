#pragma once

// Options and messages shared by `show` and `import`, which read result files.

#include <string>
#include <vector>

#include "cli/args/arguments.hpp"
#include "ops/history/load.hpp"

namespace hiwater {

std::vector<Option> file_input_options();

LoadOptions load_options_in(const Arguments& arguments);

/// A line that counts the unrecognised files, or "" if there were none.
std::string skipped_files_message(const FilesRead& read);

}  // namespace hiwater
