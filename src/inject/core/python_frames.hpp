#pragma once

// Reads a thread's Python frames from CPython's structures, since the native stack shows only the
// interpreter. The frames cannot change while their thread is inside a hook, so no GIL is needed.

#include <link.h>

#include <cstdint>

#include "inject/core/python_code.hpp"
#include "inject/core/python_layout.hpp"
#include "inject/core/readable.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

/// Checks whether the module is CPython, and remembers it if so. The module's code must be running.
void detect_python(const link_map& module);

/// The module that contains CPython, or null if none has been found.
const link_map* python_module();

/// Valid once there is a `python_module`.
const PythonLayout& python_layout();
const char* python_code_type();

/// Whether CPython has started, and has not yet begun to shut down.
bool is_python_running();

/// Whether CPython has finished the main script, and runs its exit handlers or frees its modules.
bool is_python_exiting();

/// This thread's Python frames, from the innermost.
class PythonFrames {
 public:
  explicit PythonFrames(Readable& readable);

  bool any_left() const { return frame_ != nullptr; }

  const char* thread_state() const { return state_; }

  /// Valid once a frame has been interned.
  const CodePosition& innermost() const { return innermost_; }

  /// A stack address inside the native frame that evaluates the next Python frame.
  std::uintptr_t anchor() const { return reinterpret_cast<std::uintptr_t>(native_stack_address_); }

  /// Interns the next frame and advances. Returns 0 for a shim or an unreadable frame.
  trace::Offset intern_next();

  /// Call after the last frame, if only the interpreter lies outside it on the native stack. Once
  /// the main script has ended, its thread's stacks start with another function.
  void note_outermost_frame();

 private:
  void find_anchor();

  const char* pointer_at(const char* object, int offset);

  Readable& readable_;
  int steps_ = 0;
  const char* state_ = nullptr;
  CodePosition innermost_{};
  const char* last_code_ = nullptr;
  const char* frame_ = nullptr;
  const char* native_stack_address_ = nullptr;
};

}  // namespace hiwater::inject
