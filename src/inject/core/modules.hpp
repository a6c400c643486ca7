#pragma once

// Finds loaded modules (the executable and its libraries) and their symbols. Nothing here allocates
// or takes the dynamic loader's locks: a lock's holder may be waiting for this thread, or may not
// exist after a fork.

#include <link.h>

#include <atomic>
#include <cstdint>
#include <span>

namespace hiwater::inject {

struct Module {
  const link_map* map = nullptr;  ///< Null for an address in no module.
  const std::uint8_t* eh_frame_header = nullptr;
};

/// The address must be of code that is running, so that its module cannot be unloaded meanwhile.
Module module_at(const void* address);

/// The module's program headers. Empty if they cannot be found in memory.
std::span<const ElfW(Phdr)> segments_of(const link_map& module);

const link_map& main_program();
const link_map& own_module();

/// Whether this library comes before libc, so that its hooks are called.
bool is_preloaded();
/// Whether a process has loaded this library in order to profile itself.
bool is_attached();

/// Whether the process runs under Valgrind, or a sanitizer that has its own allocator.
bool has_memory_checker();

/// Increases at each `dlclose`, after which cached addresses may belong to another library.
std::uint64_t unload_count();
void note_unload();

/// Whether 8 bytes can be read at the address. It changes errno.
bool is_readable(std::uintptr_t address);

/// Null unless the module itself defines the symbol.
void* find_symbol(const link_map& module, const char* name);

/// The definition that a call would reach without this library, or null. Unlike RTLD_NEXT, it also
/// searches libraries that were loaded with RTLD_LOCAL.
void* next_definition(const char* name);

/// The first definition in any module other than this library, or null.
void* any_definition(const char* name);

/// The real function that a hook interposes, looked up at its first use.
template <class Signature>
class Next;

template <class Returned, class... Arguments>
class Next<Returned(Arguments...)> {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Returned operator()(Arguments... arguments) {
    return reinterpret_cast<Returned (*)(Arguments...)>(address())(arguments...);
  }

  void* address() {
    void* known = address_.load(std::memory_order_relaxed);
    return known ? known : look_up();
  }

 private:
  [[gnu::cold, gnu::noinline]] void* look_up() { return address_ = next_definition(name_); }

  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

}  // namespace hiwater::inject
