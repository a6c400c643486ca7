#pragma once

#include <string>
#include <vector>

#include "cli/args/option.hpp"

namespace hiwater {

std::string help_for(const std::vector<Option>& options);

}  // namespace hiwater
