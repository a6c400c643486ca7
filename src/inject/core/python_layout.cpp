#include "inject/core/python_layout.hpp"

#include <array>
#include <cstdint>

#include "inject/core/modules.hpp"

namespace hiwater::inject {
namespace {

constexpr auto python_layouts = std::to_array<PythonLayout>({
#include "inject/core/python_layouts.def"
});

/// As in PY_VERSION_HEX. 0 for a release before 3.10.
std::uint64_t python_version_of(const link_map& module) {
  if (const void* version = find_symbol(module, "Py_Version"))  // From 3.11.
    return *static_cast<const std::uint64_t*>(version);
  constexpr std::uint64_t release_3_10 = 0x030a00f0;  // The first with `PyGC_Disable`.
  return find_symbol(module, "PyGC_Disable") ? release_3_10 : 0;
}

}  // namespace

const PythonLayout* python_layout_of(const link_map& module) {
  const std::uint64_t version = python_version_of(module);
  constexpr std::uint64_t release_candidate = 0xc0;  // Structures can change until then.
  if ((version & 0xffU) < release_candidate) return nullptr;
  // Before 3.13, a build that traces references has larger objects.
  if (version < 0x030d0000 && find_symbol(module, "_Py_ForgetReference")) return nullptr;
  const bool is_free_threaded = find_symbol(module, "_Py_DecRefShared") != nullptr;
  for (const PythonLayout& layout : python_layouts) {
    if (version >> 16U == 0x300U + layout.minor_version &&
        layout.is_free_threaded() == is_free_threaded)
      return &layout;
  }
  return nullptr;
}

}  // namespace hiwater::inject
