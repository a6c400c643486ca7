// The extension module hiwater._core. Records are passed to and from Python as JSON, so that their
// structure is defined only in C++.

#include "base/text/units.hpp"
#include "base/text/vocabulary.hpp"
#include "binding.hpp"

namespace hiwater::python {
namespace {

/// How error messages spell each setting for a Python user.
constexpr Vocabulary keywords{.accept = "check(accept=True)",
                              .base = "base=",
                              .baseline = "baseline=",
                              .better = "better=",
                              .branch = "branch=",
                              .columns = "columns=",
                              .columns_example = "columns=\"index,memory.used\"",
                              .commit = "commit=",
                              .database = "db=",
                              .time_limit = "time_limit=",
                              .whole_record = "its .data",
                              .list_runs = "hiwater.history()",
                              .store_a_run = "hiwater.save()",
                              .store_files = "`hiwater import`"};

double quantity_in(const std::string& text, const std::string& unit, const std::string& where) {
  return parse_quantity(text, unit, where);
}

std::string quantity_text(double value, const std::string& unit) {
  return format_quantity(value, unit);
}

std::string printable_text(const std::string& text) { return printable(text); }

/// A portable build has its own copy of the unwinder, which initialises itself on the first throw.
/// Until then, that copy aborts if the system's unwinder ends a thread through this module's
/// frames, as happens to daemon threads when Python exits.
void start_unwinder() try {
  throw ErrorAlreadySet();
} catch (const ErrorAlreadySet&) {  // The throw is all that is needed.
}

Object make_module() {
  static PyModuleDef module_definition{PyModuleDef_HEAD_INIT, "hiwater._core", nullptr, -1};
  Object made = owned(PyModule_Create(&module_definition));
  PyObject* module = made.get();
  start_unwinder();
  use_vocabulary(keywords);
  error_type = owned(PyErr_NewException("hiwater.Error", PyExc_RuntimeError, nullptr)).release();
  set_attribute(module, "Error", borrowed(error_type));
  set_attribute(module, "version", to_python(std::string(HIWATER_VERSION)));
  add_function<quantity_in>(module, "parse_quantity", {"text", "unit", "where"});
  add_function<quantity_text>(module, "format_quantity", {"value", "unit"});
  add_function<printable_text>(module, "printable", {"text"});
  bind_measuring(module);
  bind_timing(module);
  bind_verdicts(module);
  bind_leaks(module);
  bind_records(module);
  bind_phases(module);
  bind_why(module);
  return made;
}

}  // namespace
}  // namespace hiwater::python

// NOLINTNEXTLINE(bugprone-reserved-identifier)
PyMODINIT_FUNC PyInit__core() {
  return hiwater::python::translate_exceptions(hiwater::python::make_module);
}
