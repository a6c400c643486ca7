#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string>

#include "hiwater/reading.hpp"

namespace hiwater {

/// A library that is loaded with `dlopen`, and that may well be absent. It is never unloaded:
/// drivers start threads and register exit handlers that would outlive their code.
class SharedLibrary {
 public:
  static Reading<SharedLibrary> open(const std::string& name) {
    void* handle = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) return Unavailable{Unavailable::Cause::no_driver, ::dlerror()};
    return SharedLibrary(handle);
  }

  /// Like `open`, but throws if the library is missing. `package` is its Debian package.
  static SharedLibrary require(const std::string& name, const std::string& package) {
    const auto library = open(name);
    if (!library) throw Error(library.why().detail, "install it (" + package + " on Debian)");
    return library.value();
  }

  /// For a library that this build also links statically. Returns the copy that the process has
  /// already loaded, or else an empty library, so that `HIWATER_LINK` falls back to the linked
  /// functions. Two copies of SQLite in one process would drop each other's file locks.
  static SharedLibrary if_loaded(const char* name) {
    return SharedLibrary(::dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE));
  }

  /// A copy whose `find` prefers LD_PRELOAD interposers, as normal dynamic linking does.
  SharedLibrary preferring_preloads() const {
    SharedLibrary copy = *this;
    copy.preloads_first_ = true;
    return copy;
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

/// A function of a `SharedLibrary`, bound to the first of its names that the library exports.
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

  /// Throws if the library lacks the function.
  Returned operator()(Arguments... arguments) const {
    if (!address_) throw Error(std::string("the installed library has no ") + name_, "upgrade it");
    return address_(arguments...);
  }

  /// Ignores both a missing function and the returned status, as clean-up code needs.
  void call_unchecked(Arguments... arguments) const noexcept {
    if (address_) address_(arguments...);
  }

 private:
  const char* name_;
  Pointer address_;
};

/// Only for `decltype`. Deduction drops a function's attributes, which a template argument may not
/// have.
template <class Returned, class... Arguments>
LibraryFunction<Returned(Arguments...)> bound_like(Returned (*)(Arguments...));

/// Declares `member`, with the signature of `function`, bound through the class's `library_`.
#define HIWATER_BIND(member, function)       \
  decltype(bound_like(&::function)) member { \
    library_, { #function }                  \
  }

/// Like `HIWATER_BIND`, but falls back to the statically linked `function`.
#define HIWATER_LINK(member, function) \
  decltype(bound_like(&::function)) member { library_, #function, &::function }

}  // namespace hiwater
