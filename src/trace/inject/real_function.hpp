#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstring>

namespace hiwater::inject {

/// The function that an interposer stands in for, or null. Python loads its extensions' libraries
/// where RTLD_NEXT does not look, and wheels rename them, so a part of the name is searched for.
inline void* real_function(const char* name, const char* library_name_part) {
  if (void* next = ::dlsym(RTLD_NEXT, name)) return next;
  struct Search {
    const char* part;
    const char* path;
  } search{library_name_part, nullptr};
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        const char* file = std::strrchr(module->dlpi_name, '/');
        if (file && std::strstr(file, wanted.part)) wanted.path = module->dlpi_name;
        return wanted.path ? 1 : 0;
      },
      &search);
  // Never closed, so that the address stays good.
  void* library = search.path ? ::dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return library ? ::dlsym(library, name) : nullptr;
}

}  // namespace hiwater::inject
