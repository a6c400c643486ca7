#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string>

#include "hiwater/reading.hpp"

namespace hiwater {

/// A library that is looked for at run time, and whose absence is an ordinary outcome.
/// It is never unloaded: drivers start threads and exit handlers that would outlive their code.
class SharedLibrary {
 public:
  static Reading<SharedLibrary> open(const std::string& name) {
    void* handle = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) return Unavailable{Unavailable::Cause::no_driver, ::dlerror()};
    return SharedLibrary(handle);
  }

  /// The first of `names` that the installed version has, or null.
  template <class Function>
  Function* find(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      if (void* address = ::dlsym(handle_, name)) return reinterpret_cast<Function*>(address);
    }
    return nullptr;
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace hiwater
