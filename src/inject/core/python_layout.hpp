#pragma once

// Where CPython keeps the fields that the profiler reads, on a 64-bit machine.

#include <link.h>

namespace hiwater::inject {

/// Byte offsets in one build of CPython 3, named as <structure>_<field>.
struct PythonLayout {
  int minor_version;
  int state_frame;   ///< In PyThreadState. In 3.11 and 3.12, in the cframe that it points to.
  int state_cframe;  ///< A cframe is on the C stack, one for each call of the evaluation loop.
  int cframe_previous;
  int frame_previous;
  int frame_code;
  int frame_instruction;
  int frame_owner;
  int frame_is_entry;
  int frame_bytecode_copy;  ///< With no GIL, each thread runs its own copy. This is its index.
  int code_bytecode;
  int code_bytecode_copies;
  int code_file;
  int code_name;  ///< From 3.11, the qualified name, such as "BertModel.forward".
  int code_first_line;
  int code_line_table;
  int object_type;
  int object_size;  ///< Also a string's length.
  int bytes_data;
  int string_state;
  int string_kind_bit;  ///< The state has 3 bits of kind here, then `compact`, then `ascii`.
  int string_ascii_text;
  int string_other_text;

  bool is_free_threaded() const { return code_bytecode_copies != 0; }
};

/// The layout of the CPython in that module, or null if it is not known.
const PythonLayout* python_layout_of(const link_map& module);

}  // namespace hiwater::inject
