#pragma once

#include "stable_abi/module.hpp"

namespace hiwater::python {

// Each adds one group of functions and classes to the extension module hiwater._core.
void bind_measuring(PyObject* module);
void bind_timing(PyObject* module);
void bind_verdicts(PyObject* module);
void bind_leaks(PyObject* module);
void bind_records(PyObject* module);
void bind_phases(PyObject* module);
void bind_why(PyObject* module);

}  // namespace hiwater::python
