#pragma once

#include <fmt/core.h>

#include <initializer_list>

#include "base/shared_library.hpp"

namespace hiwater {

/// A function of CUDA, HIP or OpenCL, under the first of its names that the library has.
template <class Signature>
class RuntimeCall;

template <class Returned, class... Arguments>
class RuntimeCall<Returned(Arguments...)> {
 public:
  RuntimeCall(const SharedLibrary& library, std::initializer_list<const char*> names)
      : name_(*names.begin()), address_(library.find<Returned(Arguments...)>(names)) {}

  using Pointer = Returned (*)(Arguments...);

  explicit operator bool() const { return address_ != nullptr; }
  const char* name() const { return name_; }

  /// Throws only if the library lacks the function.
  Returned unchecked(Arguments... arguments) const {
    if (!address_) throw Error(fmt::format("the installed runtime has no {}", name_), "upgrade it");
    return address_(arguments...);
  }

  /// For clean-up, where a failure leaves nothing to be done.
  void quietly(Arguments... arguments) const noexcept {
    if (address_) address_(arguments...);
  }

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
    if (status != 0) throw Error(fmt::format("{} failed with error {}", name_, status));
  }

  const char* name_;
  Pointer address_;
};

}  // namespace hiwater
