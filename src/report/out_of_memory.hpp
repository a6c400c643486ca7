#pragma once

// A request that failed, in words.

#include <string>

#include "record/profiles/profile.hpp"

namespace hiwater {

/// "A request for 3 GiB on gpu:0 failed after 41 s, in step › backward"
std::string headline_of(const OutOfMemory& failure);

/// Why a request to a GPU did not fit, and what would help. Empty for the host.
std::string diagnosis_of(const Why& why);

}  // namespace hiwater
