// hiwater._core. Records cross into Python as their JSON, so that there is one definition of them.

#include "base/escape.hpp"
#include "base/units.hpp"
#include "base/vocabulary.hpp"
#include "binding.hpp"
#include "hiwater/error.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  using namespace hiwater;
  static constexpr Vocabulary keywords{.columns = "columns=",
                                       .columns_example = "columns=\"index,memory.used\"",
                                       .database = "db=",
                                       .whole_record = "its .data",
                                       .list_runs = "hiwater.history()",
                                       .store_a_run = "hiwater.save()",
                                       .store_files = "`hiwater import`"};
  use_vocabulary(keywords);
  nb::set_leak_warnings(false);  // A scope that is open at exit is no fault.
  static PyObject* const error_type =
      PyErr_NewException("hiwater.Error", PyExc_RuntimeError, nullptr);
  module.attr("Error") = nb::handle(error_type);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const std::string remedy = error.remedy().empty() ? "" : "; " + error.remedy();
      PyErr_SetString(error_type, printable(error.what() + remedy).c_str());
    }
  });

  module.attr("version") = HIWATER_VERSION;
  module.def("parse_quantity",
             [](const std::string& text, const std::string& unit, const std::string& where) {
               return parse_quantity(text, unit, where);
             });
  module.def("format_quantity",
             [](double value, const std::string& unit) { return format_quantity(value, unit); });
  module.def("printable", [](const std::string& text) { return printable(text); });
  bind_measuring(module);
  bind_records(module);
}
