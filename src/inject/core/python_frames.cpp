// Nothing here may allocate or touch a reference count, so CPython's structures are read directly,
// at the offsets that each release has on a 64-bit machine.

#include "inject/core/python_frames.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "inject/core/code_files.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/python_line_table.hpp"
#include "inject/core/utf8.hpp"

namespace hiwater::inject {
namespace {

struct Interpreter {
  PythonLayout layout;
  const link_map* module;
  const char* code_type;
  int (*is_initialized)();
  const char* (*thread_state)();
};

enum class PythonSearch { not_found, busy, found, unsupported };
std::atomic<PythonSearch> python_search;
Interpreter cpython;

template <class Field = const char*>
Field field_at(const char* object, int offset) {
  Field field;
  __builtin_memcpy(&field, object + offset, sizeof field);
  return field;
}

struct PythonString {
  explicit PythonString(const char* object)
      : length(field_at<std::size_t>(object, cpython.layout.object_size)) {
    const PythonLayout& layout = cpython.layout;
    const std::uint32_t state =
        field_at<std::uint32_t>(object, layout.string_state) >> unsigned(layout.string_kind_bit);
    const bool is_compact = (state & 8U) != 0;
    const bool is_ascii = (state & 16U) != 0;
    width = state & 7U;
    text = is_compact ? object + (is_ascii ? layout.string_ascii_text : layout.string_other_text)
                      : field_at(object, layout.string_other_text);
  }

  std::string_view bytes() const { return {text, length * width}; }

  const char* text;
  std::size_t length;
  std::size_t width;
};

void copy_as_utf8(const PythonString& string, PathBuffer& text) {
  char* end = text.data();
  for (std::size_t at = 0; at < string.length && end + 4 < text.end(); ++at) {
    std::uint32_t point = 0;
    std::memcpy(&point, string.text + at * string.width, string.width);
    end = put_utf8(end, point);
  }
  *end = '\0';
}

[[gnu::noinline]] trace::Offset intern_string(const PythonString& string) {
  PathBuffer text;
  copy_as_utf8(string, text);
  return intern(text.data());
}

/// The file is examined once for each code object, since a reload may have read a newer version.
[[gnu::noinline]] trace::Offset intern_source_file(const PythonString& name,
                                                   std::uint64_t code_key) {
  static Memo<std::uint64_t, 2048> files;
  return static_cast<trace::Offset>(files.get_or_compute(code_key, [&]() -> std::uint64_t {
    PathBuffer path;
    copy_as_utf8(name, path);
    return intern_python_file(path);
  }));
}

bool is_readable_string(const char* object, Readable& readable) {
  if (readable.skips_checks()) return true;
  if (!readable(object, cpython.layout.string_other_text + 8)) return false;
  const PythonString string(object);
  return string.length < 4096 && string.width <= 4 && readable(string.text, string.bytes().size());
}

/// Whether a code object is safe to read from a signal handler. A code object that is being freed
/// has lost its names, and a frame that is being set up has no valid instruction offset yet.
bool is_valid_code(const char* code, int instruction_offset, Readable& readable) {
  const PythonLayout& layout = cpython.layout;
  if (readable.skips_checks()) return true;
  const bool is_in_the_code =
      layout.minor_version == 10 ||
      instruction_offset < 2 * field_at<std::int64_t>(code, layout.object_size);
  const char* table = field_at(code, layout.code_line_table);
  // A free-threaded build has no single reference count.
  const bool is_alive = layout.is_free_threaded() || field_at<std::int64_t>(code, 0) != 0;
  return is_alive && instruction_offset >= -2 && is_in_the_code &&
         is_readable_string(field_at(code, layout.code_file), readable) &&
         is_readable_string(field_at(code, layout.code_name), readable) &&
         readable(table, layout.bytes_data);
}

/// The start of the bytecode that the frame runs, or null if that cannot be read.
const char* bytecode_of(const char* frame, const char* code, Readable& readable) {
  const PythonLayout& layout = cpython.layout;
  if (!layout.is_free_threaded()) return code + layout.code_bytecode;
  // The copies are an array of pointers, after their number.
  const char* copies = field_at(code, layout.code_bytecode_copies);
  const int index = field_at<int>(frame, layout.frame_bytecode_copy);
  if (!readable(copies) || index < 0 || index >= field_at<std::int64_t>(copies, 0)) return nullptr;
  const char* copy = copies + sizeof copies * (1 + std::size_t(index));
  return readable(copy) ? field_at(copy, 0) : nullptr;
}

/// In bytes from the start of the bytecode. It is -2 before the first instruction.
int instruction_offset_in(const char* frame, const char* code, Readable& readable) {
  const PythonLayout& layout = cpython.layout;
  if (layout.minor_version == 10) return 2 * field_at<int>(frame, layout.frame_instruction);
  const char* bytecode = bytecode_of(frame, code, readable);
  return bytecode ? int(field_at(frame, layout.frame_instruction) - bytecode) : -2;
}

trace::Offset intern_frame(const char* frame, Readable& readable) {
  static Memo<std::uint64_t, 4096> frames;
  const PythonLayout& layout = cpython.layout;
  // From 3.14 the low bits of a reference are tags.
  const auto* code =
      reinterpret_cast<const char*>(field_at<std::uintptr_t>(frame, layout.frame_code) >> 2U << 2U);
  if (!code || !readable(code, layout.code_line_table + 8) ||
      field_at(code, layout.object_type) != cpython.code_type)
    return 0;
  const int instruction_offset = instruction_offset_in(frame, code, readable);
  if (!is_valid_code(code, instruction_offset, readable)) return 0;
  const int first_line = field_at<int>(code, layout.code_first_line);
  const PythonString file(field_at(code, layout.code_file));
  const PythonString name(field_at(code, layout.code_name));

  // A freed code object's address can be reused, so its content is part of the cache key too.
  const char* table = field_at(code, layout.code_line_table);
  const auto table_bytes = field_at<std::uint64_t>(table, layout.object_size);
  std::uint64_t code_key = hash_of(file.bytes(), hash_of(name.bytes(), std::uintptr_t(code)));
  code_key = hash_combine(hash_combine(code_key, first_line), table_bytes);
  const std::uint64_t key = hash_combine(code_key, instruction_offset);
  return static_cast<trace::Offset>(frames.get_or_compute(key, [&]() -> std::uint64_t {
    if (!readable(table, layout.bytes_data + table_bytes)) return 0;
    const std::span entries(reinterpret_cast<const std::uint8_t*>(table + layout.bytes_data),
                            table_bytes);
    const auto line_offset_in =
        layout.minor_version == 10 ? line_offset_in_pairs : line_offset_in_locations;
    const int line = first_line + std::max(line_offset_in(entries, instruction_offset), 0);
    if (line <= 0) return 0;
    return intern(
        trace::Frame{std::uint64_t(line), intern_source_file(file, code_key), intern_string(name)});
  }));
}

bool is_readable_frame(const char* frame, Readable& readable) {
  return readable(frame,
                  std::max(cpython.layout.frame_instruction + 4, cpython.layout.frame_owner + 1));
}

/// From 3.12, each call of the evaluation loop pushes a shim frame, which lies on the C stack.
bool is_shim(const char* frame) {
  constexpr char first_shim_owner = 3;
  return cpython.layout.minor_version >= 12 &&
         field_at<char>(frame, cpython.layout.frame_owner) >= first_shim_owner;
}

}  // namespace

void detect_python(const link_map& module) {
  if (python_search != PythonSearch::not_found) return;
  void* thread_state = find_symbol(module, "PyGILState_GetThisThreadState");
  if (PythonSearch expected = PythonSearch::not_found;
      !thread_state || !python_search.compare_exchange_strong(expected, PythonSearch::busy))
    return;
  const PythonLayout* layout = python_layout_of(module);
  // If the executable refers to the variable, a copy relocation makes its copy the one in use.
  void* code_type = find_symbol(main_program(), "PyCode_Type");
  cpython = {layout ? *layout : PythonLayout{}, &module,
             static_cast<const char*>(code_type ? code_type : find_symbol(module, "PyCode_Type")),
             reinterpret_cast<int (*)()>(find_symbol(module, "Py_IsInitialized")),
             reinterpret_cast<const char* (*)()>(thread_state)};
  const bool is_known = layout && cpython.code_type && cpython.is_initialized;
  if (!is_known && frame_tree()) frame_tree()->has_unknown_python = true;
  python_search = is_known ? PythonSearch::found : PythonSearch::unsupported;
}

const link_map* python_module() {
  return python_search == PythonSearch::found ? cpython.module : nullptr;
}

const PythonLayout& python_layout() { return cpython.layout; }

const char* PythonFrames::pointer_at(const char* object, int offset) {
  return readable_(object + offset) ? field_at(object, offset) : nullptr;
}

PythonFrames::PythonFrames(Readable& readable) : readable_(readable) {
  if (!python_module()) return;
  // A program that embeds Python may have unloaded it since.
  if (unload_count() > 0 &&
      module_at(reinterpret_cast<const void*>(cpython.is_initialized)).map != cpython.module)
    return;
  const char* state = cpython.is_initialized() != 0 ? cpython.thread_state() : nullptr;
  if (!state) return;
  const PythonLayout& layout = cpython.layout;
  if (layout.state_cframe != 0) native_stack_address_ = pointer_at(state, layout.state_cframe);
  frame_ =
      pointer_at(native_stack_address_ && layout.minor_version > 10 ? native_stack_address_ : state,
                 layout.state_frame);
  // From 3.15 every thread's chain ends in a sentinel, even if the thread runs no Python code.
  if (frame_ && is_readable_frame(frame_, readable_) && is_shim(frame_) &&
      !field_at(frame_, layout.frame_previous) && layout.minor_version >= 15)
    frame_ = nullptr;
  find_anchor();
}

void PythonFrames::find_anchor() {
  if (cpython.layout.minor_version < 12) return;
  native_stack_address_ = frame_;
  // A captured stack keeps at most 512 frames. Deeper Python frames go after all native frames.
  for (int steps = 0;
       native_stack_address_ && is_readable_frame(native_stack_address_, readable_) &&
       !is_shim(native_stack_address_);
       ++steps) {
    if (steps == 512) {
      native_stack_address_ =
          reinterpret_cast<const char*>(UINTPTR_MAX - 1);  // After every native frame.
      return;
    }
    native_stack_address_ = field_at(native_stack_address_, cpython.layout.frame_previous);
  }
}

trace::Offset PythonFrames::intern_next() {
  const PythonLayout& layout = cpython.layout;
  const char* frame = std::exchange(frame_, nullptr);
  if (cpython.is_initialized() == 0) return 0;  // At exit, CPython frees daemon threads' frames.
  // A link that has not been written yet may point anywhere, or form a cycle.
  if (!is_readable_frame(frame, readable_) || ++steps_ > 4096) return 0;
  frame_ = field_at(frame, layout.frame_previous);
  if (is_shim(frame)) {
    find_anchor();
    return 0;
  }
  const bool was_called_natively =
      layout.minor_version == 10 ||
      (layout.minor_version == 11 && field_at<bool>(frame, layout.frame_is_entry));
  if (was_called_natively && native_stack_address_)
    native_stack_address_ = pointer_at(native_stack_address_, layout.cframe_previous);
  return intern_frame(frame, readable_);
}

}  // namespace hiwater::inject
