#pragma once

// A native stack through CPython names only the interpreter, so its own frames are read too. A
// thread's frames cannot change while it is inside a hook, so that needs no GIL.

#include <link.h>

#include <cstdint>

#include "inject/core/readable.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

/// Looks for CPython in a module whose code is running.
void look_for_python(const link_map& module);

/// The module in which it was found, or null.
const link_map* python_module();

/// This thread's Python frames, from the innermost.
class PythonFrames {
 public:
  explicit PythonFrames(Readable& readable);

  bool any_left() const { return frame_ != nullptr; }

  /// An address in the native frame that runs the next one.
  std::uintptr_t anchor() const { return reinterpret_cast<std::uintptr_t>(anchor_); }

  /// The next frame, in the frame tree. 0 for one that is the interpreter's own.
  trace::Offset take();

 private:
  void find_anchor();

  const char* pointer_at(const char* object, int offset);

  Readable& readable_;
  int steps_ = 0;
  const char* frame_ = nullptr;
  const char* anchor_ = nullptr;
};

}  // namespace hiwater::inject
