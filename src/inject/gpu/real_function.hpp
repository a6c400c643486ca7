#pragma once

#include <dlfcn.h>

#include "base/system/loaded_library.hpp"
#include "inject/core/modules.hpp"

namespace hiwater::inject {

/// The real function behind an interposer, or null. Python loads its extensions' libraries with
/// RTLD_LOCAL, which RTLD_NEXT does not search, so the library is then found by name.
inline void* real_function(const char* name, const char* library_name_part) {
  if (void* next = ::dlsym(RTLD_NEXT, name)) return next;
  const char* path = loaded_library(library_name_part);
  // Never closed, so that the address stays valid.
  void* library = path ? ::dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  link_map* module = nullptr;
  return library && ::dlinfo(library, RTLD_DI_LINKMAP, &module) == 0 ? find_symbol(*module, name)
                                                                     : nullptr;
}

}  // namespace hiwater::inject
