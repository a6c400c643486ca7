#pragma once

#include <string>

#include "record/devices/verification.hpp"
#include "term/terminal.hpp"

namespace hiwater {

std::string summary_of(const Verification& verification, const Terminal& terminal);

}  // namespace hiwater
