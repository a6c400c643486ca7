#pragma once

#include <fmt/format.h>

#include "base/system/shared_library.hpp"

namespace hiwater {

/// A function of CUDA, HIP or OpenCL, whose failures throw.
template <class Signature>
class RuntimeCall;

template <class Returned, class... Arguments>
class RuntimeCall<Returned(Arguments...)> : public LibraryFunction<Returned(Arguments...)> {
  using Plain = LibraryFunction<Returned(Arguments...)>;

 public:
  using Plain::Plain;

  /// Throws only if the library lacks the function.
  Returned unchecked(Arguments... arguments) const { return Plain::operator()(arguments...); }

  /// For functions that return a status, with 0 for success.
  void operator()(Arguments... arguments) const { require(unchecked(arguments...)); }

  /// For functions that return an object, and put their status in their last argument.
  template <class... Inputs>
  Returned create(Inputs... inputs) const {
    int status = 0;
    const Returned made = unchecked(inputs..., &status);
    require(status);
    return made;
  }

 private:
  void require(int status) const {
    if (status != 0) throw Error(fmt::format("{} failed with error {}", this->name(), status));
  }
};

}  // namespace hiwater
