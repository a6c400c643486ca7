#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace hiwater {

std::string help_for(const std::vector<Command>& commands);
std::string help_for(const Command& command);
std::string help_for(const std::vector<Option>& options);

}  // namespace hiwater
