#pragma once

// Tells whose code a frame is, from one table of names and paths in frame_origin.cpp. A frame may
// have several origins: libpython is the interpreter, and is also installed.

#include <initializer_list>

#include "record/profiles/stack.hpp"

namespace hiwater {

enum class FrameOrigin {
  system_library,    ///< The shared C and C++ libraries.
  loader,            ///< The dynamic loader.
  standard_library,  ///< C++ or Rust library code, which may be inlined into the program.
  operator_new,
  allocator,         ///< A function that wraps `malloc`, such as `xmalloc`.
  memory_pool,       ///< A pool that takes large blocks from `malloc`, and hands out their parts.
  generated,         ///< Code that a tool wrote, such as Cython or `torch.compile`.
  interpreter,       ///< CPython itself.
  python_extension,  ///< The native modules of Python's standard library.
  foreign_call,      ///< ctypes and libffi, which lie between Python and a native function.
  python_frozen,     ///< Python's modules that have no file.
  python_import,
  gpu_runtime,  ///< CUDA, HIP or OpenCL.
  profiler,     ///< hiwater's own injected code.
  installed,    ///< Any package or system library, as opposed to the user's own code.
};

bool is_from(const StackFrame& frame, std::initializer_list<FrameOrigin> any_of);

/// Whether a user's pattern is found in the frame's function, "file:line" or module.
bool matches_user_pattern(const StackFrame& frame, std::string_view pattern);

/// The patterns of `--own` and `--not-own`, which override the table.
struct OwnCodePatterns {
  std::vector<std::string> own;
  std::vector<std::string> not_own;
};

/// The module of the frames that a JIT compiler has generated.
constexpr const char* jit_module = "JIT code";

// The function names of placeholders, which have no file and no module.
constexpr const char* cut_frame = "(cut)";        ///< Frames that are missing.
constexpr const char* import_frame = "(import)";  ///< The frames of Python's import machinery.
/// Joins the stack of a pool's thread to the stack of the thread that it works for.
constexpr const char* thread_pool_frame = "(thread pool)";

inline bool is_python(const StackFrame& frame) {
  return frame.module.empty() && !frame.file.empty();
}

}  // namespace hiwater
