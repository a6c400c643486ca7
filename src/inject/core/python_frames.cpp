// Nothing here may allocate or touch a reference count, so CPython's structures are read directly,
// at the offsets that each release has on a 64-bit machine.

#include "inject/core/python_frames.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/utf8.hpp"

namespace hiwater::inject {
namespace {

/// The byte offsets of fields in one release of CPython 3, named as <structure>_<field>.
struct PythonLayout {
  int minor_version;
  int state_frame;   // In PyThreadState. In 3.11 and 3.12, in the cframe that it points to.
  int state_cframe;  // A cframe is on the C stack, one for each call of the evaluation loop.
  int cframe_previous;
  int frame_previous;
  int frame_code;
  int frame_instruction;
  int frame_owner;
  int code_bytecode;
  int code_file;  // The function's name is the next field.
  int code_first_line;
  int code_line_table;
  int ascii_text;  // In other strings the text starts 16 or 24 bytes later.
};

constexpr std::array<PythonLayout, 5> python_layouts{{
    {10, 24, 48, 8, 24, 32, 96, 0, 0, 104, 40, 120, 48},
    {11, 8, 56, 16, 48, 32, 56, 69, 184, 112, 72, 136, 48},
    {12, 0, 56, 0, 8, 0, 56, 70, 192, 112, 68, 136, 40},
    {13, 72, 0, 0, 8, 0, 56, 70, 200, 112, 68, 136, 40},
    {14, 72, 0, 0, 8, 0, 56, 74, 208, 112, 68, 136, 40},
}};
constexpr int object_type_offset = 8;
constexpr int object_size_offset = 16;
constexpr int string_state_offset = 32;
constexpr int frame_is_entry_offset = 68;  // In 3.11.

struct Interpreter {
  PythonLayout layout;
  const link_map* module;
  const char* code_type;
  int (*is_initialized)();
  const char* (*thread_state)();
  int (*line_at)(const char* code, int byte_offset);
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

/// Null for a build of CPython whose layout is unknown.
const PythonLayout* layout_of(const link_map& module) {
  if (find_symbol(module, "_Py_DecRefShared")) return nullptr;  // A free-threaded build.
  const auto* version = static_cast<const std::uint64_t*>(find_symbol(module, "Py_Version"));
  // Before 3.13, a build that traces references has larger objects.
  if ((!version || *version < 0x030d0000) && find_symbol(module, "_Py_ForgetReference"))
    return nullptr;
  if (!version) return find_symbol(module, "PyGC_Disable") ? python_layouts.data() : nullptr;
  constexpr std::uint64_t release_candidate = 0xc0;
  if ((*version & 0xffU) < release_candidate) return nullptr;
  for (const PythonLayout& layout : python_layouts) {
    if (*version >> 16U == 0x300U + layout.minor_version) return &layout;
  }
  return nullptr;
}

struct PythonString {
  explicit PythonString(const char* object)
      : length(field_at<std::size_t>(object, object_size_offset)) {
    const auto state = field_at<std::uint32_t>(object, string_state_offset);
    const bool is_compact = (state & 0x20U) != 0;
    const bool is_ascii = (state & 0x40U) != 0;
    const int non_ascii_text_offset =
        cpython.layout.ascii_text + (cpython.layout.minor_version < 12 ? 24 : 16);
    width = state >> 2U & 7U;
    text = is_compact ? object + (is_ascii ? cpython.layout.ascii_text : non_ascii_text_offset)
                      : field_at(object, non_ascii_text_offset);
  }

  std::string_view bytes() const { return {text, length * width}; }

  const char* text;
  std::size_t length;
  std::size_t width;
};

[[gnu::noinline]] trace::Offset intern_string(const PythonString& string) {
  std::array<char, max_text_bytes> text;
  char* end = text.data();
  for (std::size_t at = 0; at < string.length && end + 4 <= text.end(); ++at) {
    std::uint32_t point = 0;
    std::memcpy(&point, string.text + at * string.width, string.width);
    end = put_utf8(end, point);
  }
  return intern(std::string_view(text.data(), end));
}

bool is_readable_string(const char* object, Readable& readable) {
  if (readable.skips_checks()) return true;
  if (!readable(object, cpython.layout.ascii_text + 32)) return false;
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
      instruction_offset < 2 * field_at<std::int64_t>(code, object_size_offset);
  const char* table = field_at(code, layout.code_line_table);
  const auto reference_count = field_at<std::int64_t>(code, 0);
  return reference_count != 0 && instruction_offset >= -2 && is_in_the_code &&
         is_readable_string(field_at(code, layout.code_file), readable) &&
         is_readable_string(field_at(code, layout.code_file + int{sizeof code}), readable) &&
         readable(table, object_size_offset + 8);
}

trace::Offset intern_frame(const char* frame, Readable& readable) {
  static Memo<std::uint64_t, 4096> frames;
  const PythonLayout& layout = cpython.layout;
  // From 3.14 the low bits of a reference are tags.
  const auto* code =
      reinterpret_cast<const char*>(field_at<std::uintptr_t>(frame, layout.frame_code) >> 2U << 2U);
  if (!code || !readable(code, layout.code_line_table + 8) ||
      field_at(code, object_type_offset) != cpython.code_type)
    return 0;
  const int instruction_offset =
      layout.minor_version == 10
          ? 2 * field_at<int>(frame, layout.frame_instruction)
          : int(field_at(frame, layout.frame_instruction) - code) - layout.code_bytecode;
  if (!is_valid_code(code, instruction_offset, readable)) return 0;
  const int first_line = field_at<int>(code, layout.code_first_line);
  const PythonString file(field_at(code, layout.code_file));
  const PythonString name(field_at(code, layout.code_file + int{sizeof code}));

  // A freed code object's address can be reused, so its content is part of the cache key too.
  const auto table_bytes =
      field_at<std::uint64_t>(field_at(code, layout.code_line_table), object_size_offset);
  std::uint64_t key = hash_of(file.bytes(), hash_of(name.bytes(), std::uintptr_t(code)));
  key = hash_combine(hash_combine(hash_combine(key, first_line), table_bytes), instruction_offset);
  return static_cast<trace::Offset>(frames.get_or_compute(key, [&]() -> std::uint64_t {
    constexpr std::size_t bytes_header = 40;
    if (!readable(field_at(code, layout.code_line_table), table_bytes + bytes_header)) return 0;
    const int line = std::max(cpython.line_at(code, instruction_offset), first_line);
    if (line <= 0) return 0;
    return intern(trace::Frame{std::uint64_t(line), intern_string(file), intern_string(name)});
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
  const PythonLayout* layout = layout_of(module);
  // If the executable refers to the variable, a copy relocation makes its copy the one in use.
  void* code_type = find_symbol(main_program(), "PyCode_Type");
  cpython = {layout ? *layout : PythonLayout{},
             &module,
             static_cast<const char*>(code_type ? code_type : find_symbol(module, "PyCode_Type")),
             reinterpret_cast<int (*)()>(find_symbol(module, "Py_IsInitialized")),
             reinterpret_cast<const char* (*)()>(thread_state),
             reinterpret_cast<int (*)(const char*, int)>(find_symbol(module, "PyCode_Addr2Line"))};
  const bool is_known = layout && cpython.code_type && cpython.is_initialized && cpython.line_at;
  if (!is_known && frame_tree()) frame_tree()->has_unknown_python = true;
  python_search = is_known ? PythonSearch::found : PythonSearch::unsupported;
}

const link_map* python_module() {
  return python_search == PythonSearch::found ? cpython.module : nullptr;
}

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
      (layout.minor_version == 11 && field_at<bool>(frame, frame_is_entry_offset));
  if (was_called_natively && native_stack_address_)
    native_stack_address_ = pointer_at(native_stack_address_, layout.cframe_previous);
  return intern_frame(frame, readable_);
}

}  // namespace hiwater::inject
