// Finds CPython in the process, and walks the frames of the current thread.

#include "inject/core/python_frames.hpp"

#include <utility>

#include "inject/core/frame_tree.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/python_code.hpp"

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

std::atomic<bool> has_python_run;
std::atomic<bool> has_main_script_ended;

bool is_readable_frame(const char* frame, Readable& readable) {
  return readable(frame, python_frame_bytes());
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

const char* python_code_type() { return cpython.code_type; }

bool is_python_running() {
  if (!python_module()) return false;
  // A program that embeds Python may have unloaded it since.
  if (unload_count() > 0 &&
      module_at(reinterpret_cast<const void*>(cpython.is_initialized)).map != cpython.module)
    return false;
  if (cpython.is_initialized() == 0) return false;
  if (!has_python_run.load(std::memory_order_relaxed)) has_python_run = true;
  return true;
}

bool is_python_exiting() {
  return has_main_script_ended || (has_python_run && !is_python_running());
}

void PythonFrames::note_outermost_frame() {
  static constinit thread_local bool runs_main_script = false;
  const std::string_view name = function_name_of(last_code_, readable_);
  const bool is_main_script = name == "<module>" || name == "_run_module_as_main";
  runs_main_script = runs_main_script || is_main_script;
  // In `threading._shutdown`, the program's other threads are still at work.
  const bool has_ended = !is_main_script && name != "_shutdown";
  if (runs_main_script && !name.empty() && has_main_script_ended != has_ended)
    has_main_script_ended = has_ended;
}

const char* PythonFrames::pointer_at(const char* object, int offset) {
  return readable_(object + offset) ? field_at(object, offset) : nullptr;
}

PythonFrames::PythonFrames(Readable& readable) : readable_(readable) {
  const char* state = state_ = is_python_running() ? cpython.thread_state() : nullptr;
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
  const CodePosition position = position_in(frame);
  if (!innermost_.code) innermost_ = position;
  last_code_ = position.code;
  return intern_python_frame(position, readable_);
}

}  // namespace hiwater::inject
