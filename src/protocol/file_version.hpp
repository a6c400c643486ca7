#pragma once

// A number that tells one version of a file from another. The injected library records it for each
// file whose code runs, so that hiwater does not read names or text from a file that has been
// rebuilt or edited since.

#include <sys/stat.h>

#include <cstdint>
#include <string_view>

#include "base/hash/mixing.hpp"
#include "base/system/nanoseconds.hpp"

namespace hiwater::trace {

using FileVersion = std::uint64_t;

/// The code that ran is not known to be that of any file.
constexpr FileVersion unknown_version = 0;

inline FileVersion version_from_status(const struct stat& file) {
  return hash_combine(hash_combine(1, file.st_size), in_nanoseconds(file.st_mtim)) | 1U;
}

inline FileVersion version_from_build_id(std::string_view build_id) {
  return hash_of(build_id) | 1U;
}

}  // namespace hiwater::trace
