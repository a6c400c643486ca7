#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

namespace hiwater {

namespace nb = nanobind;

/// Before 3.14, Python unwinds a daemon thread that asks for the GIL during exit, which in a
/// destructor aborts the process. Like later versions, this lets the thread sleep instead.
class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      while (true) ::pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

using WithoutGil = nb::call_guard<GilReleased>;

void bind_measuring(nb::module_& module);
void bind_records(nb::module_& module);

}  // namespace hiwater
