#pragma once

// The contents of the files that are injected into a command. The build embeds them in hiwater.

#include <string_view>

namespace hiwater {

std::string_view inject_library();  ///< The GPU tracers.
std::string_view host_library();    ///< The host memory and CPU profiler.
std::string_view inject_preload();  ///< The LD_PRELOAD stub that loads `inject_library`.
std::string_view host_preload();    ///< The LD_PRELOAD stub that loads `host_library`.
std::string_view new_library();     ///< Hooks `operator new`, for jemalloc, tcmalloc and mimalloc.
std::string_view python_pools();    ///< The Python script that hooks CuPy's and pyopencl's pools.

}  // namespace hiwater
