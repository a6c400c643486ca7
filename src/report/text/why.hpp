#pragma once

#include <string>

#include "record/result.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The output of `hiwater why`: the source lines behind a result's memory peaks and CPU time, and
/// any failed allocation. Empty for a result that was not profiled.
std::string format_profiles(const Result& result, const Terminal& terminal);

/// The table of one profile.
std::string format_profile(const Profile& profile, const std::string& heading,
                           const Terminal& terminal);

}  // namespace hiwater
