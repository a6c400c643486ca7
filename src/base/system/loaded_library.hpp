#pragma once

// The injected library uses this header too, so it may depend only on libc.

#include <link.h>

#include <cstring>

namespace hiwater {

/// The path of the first loaded library whose file name contains `part`, or null. It matches a
/// substring because Python wheels bundle renamed copies of libraries.
inline const char* loaded_library(const char* part) {
  struct Search {
    const char* part;
    const char* path;
  } search{part, nullptr};
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        const char* file = std::strrchr(module->dlpi_name, '/');
        if (file && std::strstr(file, wanted.part)) wanted.path = module->dlpi_name;
        return wanted.path ? 1 : 0;
      },
      &search);
  return search.path;
}

}  // namespace hiwater
