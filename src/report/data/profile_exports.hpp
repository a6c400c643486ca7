#pragma once

// Exports profiles in the formats of other viewers.

#include <string>

#include "record/result.hpp"

namespace hiwater {

/// A line for each stack, as flamegraph.pl and speedscope read them.
std::string folded_stacks(const Profile& profile);

/// pprof's gzipped protobuf. Its sample types are `cpu`, `gpu`, `resident` and `gpu_leaked`, one
/// for each of those profiles that the result has.
std::string pprof_of(const Result& result);

}  // namespace hiwater
