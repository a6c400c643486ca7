#include "inject/core/code_patchers.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "inject/core/modules.hpp"

namespace hiwater::inject {

void* symbol_for_code_patcher(const char* name, const void* caller) {
  constexpr std::array patched{"mmap", "munmap", "mremap", "madvise", "sbrk"};
  constexpr std::array patchers{"libucm.so",    "libucm-",   "libopen-pal",
                                "mca_patcher_", "libfabric", "libocoms"};
  // A sanitizer calls `dlsym` before its string functions work.
  const link_map* module = has_memory_checker() ? nullptr : module_at(caller).map;
  const auto is_name = [&](const char* function) { return std::strcmp(name, function) == 0; };
  const auto is_caller = [&](const char* library) { return std::strstr(module->l_name, library); };
  return module && std::ranges::any_of(patched, is_name) && std::ranges::any_of(patchers, is_caller)
             ? next_definition(name)
             : nullptr;
}

}  // namespace hiwater::inject
