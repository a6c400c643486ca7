// Nothing here may allocate or touch a reference count, so the structures are read at the offsets
// that each release has on a 64-bit machine.

#include "inject/core/python_frames.hpp"

#include <algorithm>
#include <utility>

#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/utf8.hpp"

namespace hiwater::inject {
namespace {

struct Layout {
  int minor_version;
  int state_frame;   // Of PyThreadState. In 3.11 and 3.12 it leads through the cframe.
  int state_cframe;  // A record on the C stack for each call of the evaluation loop.
  int cframe_previous;
  int frame_previous;
  int frame_code;
  int frame_instruction;
  int frame_owner;
  int code_bytecode;
  int code_file;  // The function's name follows it.
  int code_first_line;
  int code_line_table;
  int ascii_text;  // That of other strings is 16 or 24 bytes further.
};

constexpr std::array<Layout, 5> layouts{{
    {10, 24, 48, 8, 24, 32, 96, 0, 0, 104, 40, 120, 48},
    {11, 8, 56, 16, 48, 32, 56, 69, 184, 112, 72, 136, 48},
    {12, 0, 56, 0, 8, 0, 56, 70, 192, 112, 68, 136, 40},
    {13, 72, 0, 0, 8, 0, 56, 70, 200, 112, 68, 136, 40},
    {14, 72, 0, 0, 8, 0, 56, 74, 208, 112, 68, 136, 40},
}};
constexpr int object_type = 8;
constexpr int object_size = 16;
constexpr int string_state = 32;
constexpr int frame_is_entry = 68;  // In 3.11.

struct Interpreter {
  Layout layout;
  const link_map* module;
  const char* code_type;
  int (*is_initialized)();
  const char* (*thread_state)();
  int (*line_at)(const char* code, int byte_offset);
};

enum class Search { open, busy, found, unknown };
std::atomic<Search> search;
Interpreter python;

template <class Field = const char*>
Field field_at(const char* object, int offset) {
  Field field;
  __builtin_memcpy(&field, object + offset, sizeof field);
  return field;
}

/// Null for a build whose structures we do not know.
const Layout* layout_of(const link_map& module) {
  if (find_symbol(module, "_Py_DecRefShared")) return nullptr;  // It is free-threaded.
  const auto* version = static_cast<const std::uint64_t*>(find_symbol(module, "Py_Version"));
  // Before 3.13, a build that traces references has larger objects.
  if ((!version || *version < 0x030d0000) && find_symbol(module, "_Py_ForgetReference"))
    return nullptr;
  if (!version) return find_symbol(module, "PyGC_Disable") ? layouts.data() : nullptr;
  constexpr std::uint64_t release_candidate = 0xc0;
  if ((*version & 0xffU) < release_candidate) return nullptr;
  for (const Layout& layout : layouts) {
    if (*version >> 16U == 0x300U + layout.minor_version) return &layout;
  }
  return nullptr;
}

struct String {
  explicit String(const char* object) : length(field_at<std::size_t>(object, object_size)) {
    const auto state = field_at<std::uint32_t>(object, string_state);
    const bool is_compact = (state & 0x20U) != 0;
    const bool is_ascii = (state & 0x40U) != 0;
    const int wide_text = python.layout.ascii_text + (python.layout.minor_version < 12 ? 24 : 16);
    width = state >> 2U & 7U;
    text = is_compact ? object + (is_ascii ? python.layout.ascii_text : wide_text)
                      : field_at(object, wide_text);
  }

  std::string_view bytes() const { return {text, length * width}; }

  const char* text;
  std::size_t length;
  std::size_t width;
};

[[gnu::noinline]] trace::Offset intern_string(const String& string) {
  std::array<char, longest_text> text;
  char* end = text.data();
  for (std::size_t at = 0; at < string.length && end + 4 <= text.end(); ++at) {
    std::uint32_t point = 0;
    std::memcpy(&point, string.text + at * string.width, string.width);
    end = put_utf8(end, point);
  }
  return intern(std::string_view(text.data(), end));
}

bool is_a_string(const char* object, Readable& readable) {
  if (readable.is_trusting()) return true;
  if (!readable(object, python.layout.ascii_text + 32)) return false;
  const String string(object);
  return string.length < 4096 && string.width <= 4 && readable(string.text, string.bytes().size());
}

/// One that is being freed has lost its names, and a frame that is being made has no place yet.
bool is_sound(const char* code, int place, Readable& readable) {
  const Layout& layout = python.layout;
  if (readable.is_trusting()) return true;
  const bool is_in_the_code =
      layout.minor_version == 10 || place < 2 * field_at<std::int64_t>(code, object_size);
  const char* table = field_at(code, layout.code_line_table);
  return field_at<std::int64_t>(code, 0) != 0 && place >= -2 && is_in_the_code &&
         is_a_string(field_at(code, layout.code_file), readable) &&
         is_a_string(field_at(code, layout.code_file + int{sizeof code}), readable) &&
         readable(table, object_size + 8);
}

trace::Offset intern_frame(const char* frame, Readable& readable) {
  static Memo<std::uint64_t, 4096> frames;
  const Layout& layout = python.layout;
  // From 3.14 the low bits of a reference are tags.
  const auto* code =
      reinterpret_cast<const char*>(field_at<std::uintptr_t>(frame, layout.frame_code) >> 2U << 2U);
  if (!code || !readable(code, layout.code_line_table + 8) ||
      field_at(code, object_type) != python.code_type)
    return 0;
  const int place =
      layout.minor_version == 10
          ? 2 * field_at<int>(frame, layout.frame_instruction)
          : int(field_at(frame, layout.frame_instruction) - code) - layout.code_bytecode;
  if (!is_sound(code, place, readable)) return 0;
  const int first_line = field_at<int>(code, layout.code_first_line);
  const String file(field_at(code, layout.code_file));
  const String name(field_at(code, layout.code_file + int{sizeof code}));

  // Code objects die and their addresses recur, so their content is in the question too.
  const auto table = field_at<std::uint64_t>(field_at(code, layout.code_line_table), object_size);
  std::uint64_t question = hash_of(file.bytes(), hash_of(name.bytes(), std::uintptr_t(code)));
  question = mixed(mixed(mixed(question, first_line), table), place);
  return static_cast<trace::Offset>(frames.answer(question, [&]() -> std::uint64_t {
    constexpr std::size_t bytes_header = 40;
    if (!readable(field_at(code, layout.code_line_table), table + bytes_header)) return 0;
    const int line = std::max(python.line_at(code, place), first_line);
    if (line <= 0) return 0;
    return intern(trace::Frame{std::uint64_t(line), intern_string(file), intern_string(name)});
  }));
}

bool is_a_frame(const char* frame, Readable& readable) {
  return readable(frame,
                  std::max(python.layout.frame_instruction + 4, python.layout.frame_owner + 1));
}

/// From 3.12, each call of the evaluation loop starts with such a frame, on the C stack.
bool is_shim(const char* frame) {
  return python.layout.minor_version >= 12 && field_at<char>(frame, python.layout.frame_owner) >= 3;
}

}  // namespace

void look_for_python(const link_map& module) {
  if (search != Search::open) return;
  void* thread_state = find_symbol(module, "PyGILState_GetThisThreadState");
  if (Search open = Search::open;
      !thread_state || !search.compare_exchange_strong(open, Search::busy))
    return;
  const Layout* layout = layout_of(module);
  // A program that names a library's variable has its own copy, which is the one in use.
  void* code_type = find_symbol(main_program(), "PyCode_Type");
  python = {layout ? *layout : Layout{},
            &module,
            static_cast<const char*>(code_type ? code_type : find_symbol(module, "PyCode_Type")),
            reinterpret_cast<int (*)()>(find_symbol(module, "Py_IsInitialized")),
            reinterpret_cast<const char* (*)()>(thread_state),
            reinterpret_cast<int (*)(const char*, int)>(find_symbol(module, "PyCode_Addr2Line"))};
  const bool is_known = layout && python.code_type && python.is_initialized && python.line_at;
  if (!is_known && frame_tree()) frame_tree()->has_unknown_python = true;
  search = is_known ? Search::found : Search::unknown;
}

const link_map* python_module() { return search == Search::found ? python.module : nullptr; }

const char* PythonFrames::pointer_at(const char* object, int offset) {
  return readable_(object + offset) ? field_at(object, offset) : nullptr;
}

PythonFrames::PythonFrames(Readable& readable) : readable_(readable) {
  if (!python_module()) return;
  // A program that embeds Python may have unloaded it since.
  if (unload_count() > 0 &&
      module_at(reinterpret_cast<const void*>(python.is_initialized)).map != python.module)
    return;
  const char* state = python.is_initialized() != 0 ? python.thread_state() : nullptr;
  if (!state) return;
  const Layout& layout = python.layout;
  if (layout.state_cframe != 0) anchor_ = pointer_at(state, layout.state_cframe);
  frame_ = pointer_at(anchor_ && layout.minor_version > 10 ? anchor_ : state, layout.state_frame);
  find_anchor();
}

void PythonFrames::find_anchor() {
  if (python.layout.minor_version < 12) return;
  anchor_ = frame_;
  // Beyond what a stack keeps there is no need to look. The frames then follow all native ones.
  for (int steps = 0; anchor_ && is_a_frame(anchor_, readable_) && !is_shim(anchor_); ++steps) {
    if (steps == 512) {
      anchor_ = reinterpret_cast<const char*>(UINTPTR_MAX - 1);
      return;
    }
    anchor_ = field_at(anchor_, python.layout.frame_previous);
  }
}

trace::Offset PythonFrames::take() {
  const Layout& layout = python.layout;
  const char* frame = std::exchange(frame_, nullptr);
  if (python.is_initialized() == 0) return 0;  // At exit it frees the frames of daemon threads.
  // A link that has not been written yet may lead anywhere, in a circle too.
  if (!is_a_frame(frame, readable_) || ++steps_ > 4096) return 0;
  frame_ = field_at(frame, layout.frame_previous);
  if (is_shim(frame)) {
    find_anchor();
    return 0;
  }
  const bool was_called_natively =
      layout.minor_version == 10 ||
      (layout.minor_version == 11 && field_at<bool>(frame, frame_is_entry));
  if (was_called_natively && anchor_) anchor_ = pointer_at(anchor_, layout.cframe_previous);
  return intern_frame(frame, readable_);
}

}  // namespace hiwater::inject
