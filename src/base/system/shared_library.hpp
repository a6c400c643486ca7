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

  /// For one without which the work cannot go on. `package` is Debian's.
  static SharedLibrary require(const std::string& name, const std::string& package) {
    const auto library = open(name);
    if (!library) throw Error(library.why().detail, "install it (" + package + " on Debian)");
    return library.value();
  }

  /// For one that this build has linked in: the process's own copy if it has one, and else no
  /// functions at all. Two copies of SQLite would drop each other's file locks.
  static SharedLibrary if_loaded(const char* name) {
    return SharedLibrary(::dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE));
  }

  /// The same library as a linked program sees it: a preloaded function comes first.
  SharedLibrary behind_preloads() const {
    SharedLibrary same = *this;
    same.preloads_first_ = true;
    return same;
  }

  /// The first of `names` that the installed version has, or null.
  void* find(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      void* address = handle_ ? ::dlsym(handle_, name) : nullptr;
      void* preloaded = address && preloads_first_ ? ::dlsym(RTLD_DEFAULT, name) : nullptr;
      if (address) return preloaded ? preloaded : address;
    }
    return nullptr;
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
  bool preloads_first_ = false;
};

/// A function of such a library, under the first of its names that the installed version has.
template <class Signature>
class LibraryFunction;

template <class Returned, class... Arguments>
class LibraryFunction<Returned(Arguments...)> {
 public:
  using Pointer = Returned (*)(Arguments...);

  LibraryFunction(const SharedLibrary& library, std::initializer_list<const char*> names)
      : name_(*names.begin()), address_(reinterpret_cast<Pointer>(library.find(names))) {}

  LibraryFunction(const SharedLibrary& library, const char* name, Pointer linked)
      : LibraryFunction(library, {name}) {
    if (!address_) address_ = linked;
  }

  explicit operator bool() const { return address_ != nullptr; }
  const char* name() const { return name_; }
  Pointer address() const { return address_; }

  /// Throws if the library lacks it.
  Returned operator()(Arguments... arguments) const {
    if (!address_) throw Error(std::string("the installed library has no ") + name_, "upgrade it");
    return address_(arguments...);
  }

  /// For clean-up, where a failure leaves nothing to be done.
  void quietly(Arguments... arguments) const noexcept {
    if (address_) address_(arguments...);
  }

 private:
  const char* name_;
  Pointer address_;
};

/// Never called. Deduction drops a function's attributes, which a template argument may not have.
template <class Returned, class... Arguments>
LibraryFunction<Returned(Arguments...)> bound_like(Returned (*)(Arguments...));

/// A member for a function that a header declares, from the class's own `library_`.
#define HIWATER_BIND(member, function)       \
  decltype(bound_like(&::function)) member { \
    library_, { #function }                  \
  }

/// The same member, where the library is linked in.
#define HIWATER_LINK(member, function) \
  decltype(bound_like(&::function)) member { library_, #function, &::function }

}  // namespace hiwater
