#pragma once

// What the commands that read other tools' files share.

#include <string>
#include <vector>

#include "cli/args/arguments.hpp"
#include "ops/history/load.hpp"

namespace hiwater {

std::vector<Option> file_input_options();

LoadOptions load_options_in(const Arguments& arguments);

/// A line, or nothing.
std::string passed_over_in(const FilesRead& read);

}  // namespace hiwater
