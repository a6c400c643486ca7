#pragma once

#include <string>

#include "hiwater/devices.hpp"
#include "term/terminal.hpp"

namespace hiwater {

std::string summary_of(const Inventory& inventory, const Terminal& terminal);

}  // namespace hiwater
