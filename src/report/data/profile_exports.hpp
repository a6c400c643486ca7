#pragma once

// Profiles for other viewers.

#include <string>

#include "record/profiles/profile.hpp"

namespace hiwater {

/// A line for each stack, as flamegraph.pl and speedscope read them.
std::string folded_stacks(const Profile& profile);

/// pprof's gzipped protobuf, with the sample types `cpu`, `gpu` and `resident`, as far as it has
/// them.
std::string pprof_of(const Why& why);

}  // namespace hiwater
