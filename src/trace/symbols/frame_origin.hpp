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

/// The function name of the placeholder for missing frames.
constexpr const char* cut_frame = "(cut)";

inline bool is_python(const StackFrame& frame) {
  return frame.module.empty() && !frame.file.empty();
}

}  // namespace hiwater
