#pragma once

#include <memory>
#include <vector>

#include "record/profiles/allocations.hpp"

namespace hiwater {

/// Resolves return addresses to functions and lines, from symbol tables and DWARF, through libdw.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  /// False without libdw, when frames keep only their module and address.
  bool works() const { return modules_ != nullptr; }

  /// Several frames where calls were inlined, innermost first.
  std::vector<StackFrame> name(const StackFrame& frame);

 private:
  class Modules;
  std::unique_ptr<Modules> modules_;
};

}  // namespace hiwater
