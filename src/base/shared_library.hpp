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

  /// The same library as a linked program sees it: a preloaded function comes first.
  SharedLibrary behind_preloads() const {
    SharedLibrary same = *this;
    same.preloads_first_ = true;
    return same;
  }

  /// The first of `names` that the installed version has, or null.
  template <class Function>
  Function* find(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      void* address = ::dlsym(handle_, name);
      void* preloaded = address && preloads_first_ ? ::dlsym(RTLD_DEFAULT, name) : nullptr;
      if (address) return reinterpret_cast<Function*>(preloaded ? preloaded : address);
    }
    return nullptr;
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
  bool preloads_first_ = false;
};

}  // namespace hiwater
