// Bindings for marking the phases of a Python program that runs under hiwater.

#include "phases/phases.hpp"

#include "binding.hpp"

namespace hiwater::python {
namespace {

bool is_measured() { return phases::own_phase_table() != nullptr; }

std::int64_t push_phase(const std::string& name) { return std::int64_t(phases::push(name)); }

std::int64_t start_phase(const std::string& name, std::int64_t parent) {
  return std::int64_t(phases::start(name, parent));
}

void end_phase(std::int64_t ticket) { phases::end(ticket); }

}  // namespace

void bind_phases(PyObject* module) {
  add_function<is_measured>(module, "is_measured");
  add_function<push_phase>(module, "push_phase", {"name"});
  add_function<start_phase>(module, "start_phase", {"name", "parent"});
  add_function<end_phase>(module, "end_phase", {"ticket"});
}

}  // namespace hiwater::python
