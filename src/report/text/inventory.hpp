#pragma once

#include <string>

#include "hiwater/devices.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The output of `hiwater devices`: a table of GPUs, or why none was found.
std::string summary_of(const Inventory& inventory, const Terminal& terminal);

}  // namespace hiwater
