#pragma once

// Exports profiles in the formats of other viewers.

#include <string>

#include "record/profiles/profile.hpp"

namespace hiwater {

/// A line for each stack, as flamegraph.pl and speedscope read them.
std::string folded_stacks(const Profile& profile);

/// pprof's gzipped protobuf. Its sample types are `cpu`, `gpu` and `resident`, one for each of
/// those profiles that `why` has.
std::string pprof_of(const Why& why);

}  // namespace hiwater
