#pragma once

// The program and its libraries. Nothing here allocates or takes the loader's locks: a thread that
// holds one may be waiting for the thread that we are in, or may have been lost in a fork.

#include <link.h>

#include <atomic>
#include <cstdint>

namespace hiwater::inject {

struct Module {
  const link_map* map = nullptr;  ///< Null for an address in no module.
  const std::uint8_t* eh_frame_header = nullptr;
};

/// For the address of code that is running, and so cannot be unloaded meanwhile.
Module module_at(const void* address);

const link_map& main_program();
const link_map& own_module();

/// Valgrind, or a sanitizer that has an allocator of its own.
bool has_memory_checker();

/// Goes up at each `dlclose`, after which the same addresses may be another library's.
std::uint64_t unload_count();
void note_unload();

/// Whether 8 bytes can be read there. It changes errno.
bool is_readable(std::uintptr_t address);

/// Null unless the module itself defines it.
void* find_symbol(const link_map& module, const char* name);

/// What a call of that name would reach if this library were not there, or null. Unlike RTLD_NEXT,
/// it sees the libraries that were loaded with RTLD_LOCAL.
void* next_definition(const char* name);

/// The first outside this library, or null.
void* any_definition(const char* name);

/// The function that a hook stands in for.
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
