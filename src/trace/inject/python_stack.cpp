// A native stack through an interpreter names only the interpreter, so we ask it for its own.
// Everything used here is in CPython's public C API from 3.10 on.

#include <dlfcn.h>

#include <atomic>

#include "trace/inject/call_stack.hpp"

namespace hiwater::inject {
namespace {

using Object = void*;

template <class Returned, class... Arguments>
Returned python(const char* function, Arguments... arguments) {
  return reinterpret_cast<Returned (*)(Arguments...)>(::dlsym(RTLD_DEFAULT, function))(
      arguments...);
}

bool has_interpreter() {
  enum class Answer { unknown, no, yes };
  static std::atomic<Answer> known;
  if (known == Answer::unknown)
    known = ::dlsym(RTLD_DEFAULT, "PyGC_Disable") ? Answer::yes : Answer::no;
  return known == Answer::yes && python<int>("Py_IsInitialized") != 0;
}

/// The caller may hold locks of its own, so waiting for the GIL could deadlock. It cannot if no
/// other thread is there to hold it.
bool may_take_the_gil() {
  auto* const own = python<Object>("PyGILState_GetThisThreadState");
  if (!own) return false;
  if (python<int>("PyGILState_Check") != 0) return true;
  auto* const interpreter = python<Object>("PyThreadState_GetInterpreter", own);
  return python<Object>("PyInterpreterState_ThreadHead", interpreter) == own &&
         !python<Object>("PyThreadState_Next", own);
}

/// The code object keeps the text alive.
const char* text_of(Object code, const char* attribute) {
  auto* const text = python<Object>("PyObject_GetAttrString", code, attribute);
  const char* utf8 = text ? python<const char*>("PyUnicode_AsUTF8", text) : nullptr;
  python<void>("Py_DecRef", text);
  if (!utf8) python<void>("PyErr_Clear");
  return utf8 ? utf8 : "?";
}

int walk_frames(PythonFrame* frames, int room) {
  auto* frame = python<Object>("PyThreadState_GetFrame", python<Object>("PyThreadState_Get"));
  int depth = 0;
  for (; frame && depth < room; ++depth) {
    auto* const code = python<Object>("PyFrame_GetCode", frame);
    frames[depth] = {text_of(code, "co_filename"), text_of(code, "co_name"),
                     python<int>("PyFrame_GetLineNumber", frame)};
    auto* const caller = python<Object>("PyFrame_GetBack", frame);
    python<void>("Py_DecRef", code);
    python<void>("Py_DecRef", frame);
    frame = caller;
  }
  python<void>("Py_DecRef", frame);
  return depth;
}

}  // namespace

int capture_python(PythonFrame* frames, int room) {
  if (!has_interpreter() || !may_take_the_gil()) return 0;
  const int gil = python<int>("PyGILState_Ensure");
  // Frame objects are made on demand. A collection that this set off would run the program's code.
  const bool was_collecting = python<int>("PyGC_Disable") != 0;
  std::array<Object, 3> exception{};
  python<void>("PyErr_Fetch", exception.data(), &exception[1], &exception[2]);
  const int depth = walk_frames(frames, room);
  python<void>("PyErr_Restore", exception[0], exception[1], exception[2]);
  if (was_collecting) python<int>("PyGC_Enable");
  python<void>("PyGILState_Release", gil);
  return depth;
}

}  // namespace hiwater::inject
