// Only for the portable build, whose libhiwater links its own copy of the C++ runtime. Each copy
// keeps a count of uncaught exceptions, so an exception that libhiwater throws and the program
// catches would leave the program's count at -1. The linker's --wrap redirects libhiwater's calls
// of __cxa_get_globals to here, so that both copies use the program's exception state.

#include <dlfcn.h>

namespace {

using GetGlobals = void* (*)();

GetGlobals from_program_or(GetGlobals fallback) {
  static void* const from_program = ::dlsym(RTLD_DEFAULT, "__cxa_get_globals");
  return from_program ? reinterpret_cast<GetGlobals>(from_program) : fallback;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __real___cxa_get_globals();
void* __wrap___cxa_get_globals() { return from_program_or(__real___cxa_get_globals)(); }
void* __wrap___cxa_get_globals_fast() { return __wrap___cxa_get_globals(); }
}
// NOLINTEND(bugprone-reserved-identifier)
