#pragma once

// Describes a failed allocation in words.

#include <string>

#include "record/profiles/profile.hpp"

namespace hiwater {

/// "A request for 3 GiB on gpu:0 failed after 41 s, in step › backward"
std::string headline_of(const OutOfMemory& failure);

/// Why a GPU allocation failed, and what would help. Empty for a host allocation.
std::string diagnosis_of(const Why& why);

}  // namespace hiwater
