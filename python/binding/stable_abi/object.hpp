#pragma once

// RAII wrappers for Python references and the GIL. This folder uses only the stable ABI of Python
// 3.10, so that one module serves every later version.

#include <Python.h>
#include <unistd.h>

#include <memory>

namespace hiwater::python {

/// Thrown when Python's error indicator is set. Not a std::exception, so core code cannot catch it.
struct ErrorAlreadySet {};

struct DropReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};

using Object = std::unique_ptr<PyObject, DropReference>;

/// Takes ownership of the new reference that a C API call returned. Throws if the call failed.
inline Object owned(PyObject* object) {
  if (!object) throw ErrorAlreadySet();
  return Object(object);
}

inline Object borrowed(PyObject* object) {
  Py_IncRef(object);
  return Object(object);
}

/// For a call of the C API that returns -1 when it fails.
inline void check_status(int status) {
  if (status < 0) throw ErrorAlreadySet();
}

/// Before 3.14, Python ends a daemon thread that requests the GIL during shutdown by unwinding its
/// stack, which aborts the process inside a destructor. Like 3.14, this hangs the thread instead.
template <class Work>
auto hang_at_shutdown(Work may_take_the_gil) noexcept {
  try {
    return may_take_the_gil();
  } catch (...) {
    while (true) ::pause();
  }
}

class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    hang_at_shutdown([this] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

class GilHeld {
 public:
  GilHeld() = default;
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(before_); }

 private:
  PyGILState_STATE before_ = hang_at_shutdown(PyGILState_Ensure);
};

}  // namespace hiwater::python
