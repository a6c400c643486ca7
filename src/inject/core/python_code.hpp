#pragma once

// Turns one CPython frame into a function, a file and a line. Nothing here may allocate or touch a
// reference count, so CPython's structures are read directly. All of it needs a `python_module`.

#include <string_view>

#include "inject/core/other_thread_memory.hpp"
#include "inject/core/readable.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

template <class Field = const char*>
Field field_at(const char* object, int offset) {
  Field field;
  __builtin_memcpy(&field, object + offset, sizeof field);
  return field;
}

/// How much of a frame the functions below read.
std::size_t python_frame_bytes();

/// From 3.12, each call of the evaluation loop pushes a shim frame, which lies on the C stack.
bool is_shim(const char* frame);

/// Where a frame is in its code.
struct CodePosition {
  const char* code;
  std::intptr_t instruction;  ///< Its address. In 3.10, its index.
  int bytecode_copy;          ///< Only in a free-threaded build.
};
CodePosition position_in(const char* frame);

/// Returns 0 if the code cannot be read.
trace::Offset intern_python_frame(const CodePosition& position, Readable& memory);
trace::Offset intern_python_frame(const CodePosition& position, OtherThreadMemory& memory);

/// Empty if the code cannot be read.
std::string_view function_name_of(const char* code, Readable& memory);

enum class CodePlace { unreadable, standard_library, installed_package, elsewhere };
CodePlace place_of_code(const char* code, OtherThreadMemory& memory);

/// Whether it is the body of a module, which is freed as soon as it has run.
bool is_module_body(const char* code, OtherThreadMemory& memory);

}  // namespace hiwater::inject
