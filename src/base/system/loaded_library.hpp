#pragma once

// The tracer's library uses this too, so it needs nothing but libc.

#include <link.h>

#include <cstring>

namespace hiwater {

/// The path of the first library in this process whose file name has `part` in it, or null. Wheels
/// bring their own copies of libraries, and rename them.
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
