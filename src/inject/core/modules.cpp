#include "inject/core/modules.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <span>

#include "inject/core/guard.hpp"
#include "protocol/dynamic_section.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::inject {
namespace {

using trace::dynamic_table;

std::atomic<std::uint64_t> module_unloads;

/// glibc's `dl_find_object`, which older headers lack.
struct FoundObject {
  std::uint64_t flags;
  void* start;
  void* end;
  const link_map* map;
  const std::uint8_t* eh_frame_header;
  std::array<std::uint64_t, 8> reserved;
};

/// `strcmp` may be intercepted by a sanitizer, which is still starting up at its first `malloc`.
bool strings_equal(const char* a, const char* b) {
  for (; *a == *b && *a != '\0'; ++a) ++b;
  return *a == *b;
}

bool file_name_starts_with(const link_map& module, const char* start) {
  const char* name = module.l_name;
  for (const char* at = name; *at != '\0'; ++at) name = *at == '/' ? at + 1 : name;
  for (; *start != '\0' && *name == *start; ++start) ++name;
  return *start == '\0';
}

Module module_if_containing(const link_map& map, std::uintptr_t address) {
  Module found;
  for (const ElfW(Phdr) & segment : segments_of(map)) {
    const std::uintptr_t start = map.l_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && address - start < segment.p_memsz) found.map = &map;
    if (segment.p_type == PT_GNU_EH_FRAME)
      found.eh_frame_header = reinterpret_cast<const std::uint8_t*>(start);
  }
  return found.map ? found : Module{};
}

/// For glibc before 2.35, which has no `_dl_find_object`.
Module search_link_maps(std::uintptr_t address) {
  if (const Module found = module_if_containing(main_program(), address); found.map) return found;
  const link_map* nearest = nullptr;
  for (const link_map* map = main_program().l_next; map; map = map->l_next) {
    if (_r_debug.r_state == r_debug::RT_DELETE) return {};
    if (map->l_addr <= address && (!nearest || map->l_addr > nearest->l_addr)) nearest = map;
  }
  return nearest ? module_if_containing(*nearest, address) : Module{};
}

/// The half-open range of symbol table indices that may hold the name, from the ELF hash table.
std::array<std::uint32_t, 2> symbol_candidates(const link_map& module, const char* name) {
  const auto* table = dynamic_table<std::uint32_t>(module, DT_GNU_HASH);
  if (!table) {
    const auto* old_table = dynamic_table<std::uint32_t>(module, DT_HASH);
    return {0, old_table ? old_table[1] : 0};
  }
  std::uint32_t hash = 5381;
  for (; *name != '\0'; ++name) hash = hash * 33 + static_cast<unsigned char>(*name);
  const std::size_t filter_words = table[2] * sizeof(ElfW(Addr)) / sizeof *table;
  const std::uint32_t* buckets = table + 4 + filter_words;
  const std::uint32_t first = buckets[hash % table[0]];
  if (first == 0) return {};
  std::uint32_t last = first;
  while ((buckets[table[0] + last - table[1]] & 1U) == 0) ++last;
  return {first, last + 1};
}

void* first_definition(const link_map* module, const char* name) {
  for (; module; module = module->l_next) {
    if (module == &own_module() || file_name_starts_with(*module, trace::attached_library))
      continue;
    if (void* address = find_symbol(*module, name)) return address;
  }
  return nullptr;
}

/// Calls `find` once and caches its result. The cache's own address stands for a null result.
template <class Find>
void* cached_lookup(std::atomic<void*>& cache, Find find) {
  void* known = cache.load(std::memory_order_relaxed);
  if (!known) {
    known = find();
    cache = known = known ? known : &cache;
  }
  return known == &cache ? nullptr : known;
}

}  // namespace

/// The kernel reads the signal mask before it rejects the invalid operation, so an unreadable
/// address gives EFAULT and a readable one EINVAL.
bool is_readable(std::uintptr_t address) {
  return address != 0 && ::syscall(SYS_rt_sigprocmask, -1, address, nullptr, 8) != 0 &&
         errno == EINVAL;
}

const link_map& main_program() { return *_r_debug.r_map; }

const link_map& own_module() {
  static std::atomic<void*> own;
  return *static_cast<const link_map*>(cached_lookup(own, [] {
    link_map* module = _r_debug.r_map;
    while (module->l_next && module->l_ld != _DYNAMIC) module = module->l_next;
    return module;
  }));
}

std::span<const ElfW(Phdr)> segments_of(const link_map& module) {
  if (&module == &main_program())
    return {reinterpret_cast<const ElfW(Phdr)*>(::getauxval(AT_PHDR)), ::getauxval(AT_PHNUM)};
  if (!is_readable(module.l_addr)) return {};
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(module.l_addr);
  if (std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  // patchelf may move the headers to a part of the file that is not mapped at the same offset.
  const std::uintptr_t first = module.l_addr + header->e_phoff;
  if (!is_readable(first) || !is_readable(first + header->e_phnum * sizeof(ElfW(Phdr)) - 8))
    return {};
  return {reinterpret_cast<const ElfW(Phdr)*>(first), header->e_phnum};
}

Module module_at(const void* address) {
  static std::atomic<void*> function;
  const auto find_object = reinterpret_cast<int (*)(const void*, FoundObject*)>(
      cached_lookup(function, [] { return first_definition(&main_program(), "_dl_find_object"); }));
  if (!find_object) return search_link_maps(reinterpret_cast<std::uintptr_t>(address));
  FoundObject found;
  return find_object(address, &found) == 0 ? Module{found.map, found.eh_frame_header} : Module{};
}

void* find_symbol(const link_map& module, const char* name) {
  const auto* symbols = dynamic_table<ElfW(Sym)>(module, DT_SYMTAB);
  const char* names = dynamic_table<char>(module, DT_STRTAB);
  const auto [first, end] = symbol_candidates(module, name);
  for (const ElfW(Sym) & symbol : std::span(symbols + first, symbols + end)) {
    if (symbol.st_shndx == SHN_UNDEF || !strings_equal(names + symbol.st_name, name)) continue;
    void* address = reinterpret_cast<void*>(module.l_addr + symbol.st_value);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC) return address;
    return reinterpret_cast<void* (*)(std::uint64_t)>(address)(::getauxval(AT_HWCAP));
  }
  return nullptr;
}

bool is_preloaded() {
  static std::atomic<void*> libc;
  return cached_lookup(
      libc, [] { return first_definition(own_module().l_next, "gnu_get_libc_version"); });
}

bool is_attached() { return file_name_starts_with(own_module(), trace::attached_library); }

void* next_definition(const char* name) {
  return first_definition(is_preloaded() ? own_module().l_next : &main_program(), name);
}

void* any_definition(const char* name) { return first_definition(&main_program(), name); }

bool has_memory_checker() {
  static std::atomic<void*> start;
  return cached_lookup(start, []() -> void* {
    for (const char* name :
         {"__asan_init", "__tsan_init", "__msan_init", "__lsan_init", "__hwasan_init"}) {
      if (void* found = first_definition(&main_program(), name)) return found;
    }
    for (link_map* module = _r_debug.r_map; module; module = module->l_next) {
      if (file_name_starts_with(*module, "vgpreload_core")) return module;
    }
    return nullptr;
  });
}

std::uint64_t unload_count() { return module_unloads.load(std::memory_order_relaxed); }

void note_unload() { ++module_unloads; }

HIWATER_EXPORT int dlclose(void* handle) noexcept {
  static constinit Next<int(void*)> next("dlclose");
  note_unload();
  const int status = next(handle);
  note_unload();
  return status;
}

}  // namespace hiwater::inject
