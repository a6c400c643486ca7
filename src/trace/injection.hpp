#pragma once

// Gets the injected library into a command. The build embeds the library's files in hiwater.

#include <string>
#include <string_view>
#include <vector>

#include "trace/folder.hpp"

namespace hiwater {

/// The library is linked once for each choice of hooks, and a process loads only one.
enum class Hooks {
  gpu,  ///< It leaves `malloc`, threads and signals alone.
  gpu_and_host,
};

/// Writes the library into the folder, and returns the "NAME=value" settings that load it. The
/// user's own preloads and OpenCL layers stay in place.
std::vector<std::string> inject_library(const TraceFolder& folder, Hooks hooks);

/// Whether another profiler has NVTX, which loads only one injection library.
bool is_nvtx_taken();

// The contents of the embedded files.
std::string_view inject_file();        ///< For `Hooks::gpu_and_host`.
std::string_view inject_gpu_file();    ///< For `Hooks::gpu`.
std::string_view inject_host_file();   ///< For a process that profiles itself.
std::string_view preload_file();       ///< The LD_PRELOAD stub that loads the library.
std::string_view new_file();           ///< Hooks `operator new`, for jemalloc and the like.
std::string_view python_pools_file();  ///< The script that hooks CuPy's and pyopencl's pools.

}  // namespace hiwater
