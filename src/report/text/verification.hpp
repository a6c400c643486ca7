#pragma once

#include <string>

#include "record/devices/verification.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The output of `hiwater devices --verify`: each source of GPU figures against a known amount.
std::string summary_of(const Verification& verification, const Terminal& terminal);

}  // namespace hiwater
