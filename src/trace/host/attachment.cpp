#include "trace/host/attachment.hpp"

#include <sys/mman.h>

#include <span>

#include "base/system/nanoseconds.hpp"
#include "probe/host/pagemap.hpp"
#include "probe/host/proc_view.hpp"
#include "probe/host/process.hpp"
#include "protocol/dynamic_section.hpp"
#include "protocol/stack_layout.hpp"
#include "trace/injection.hpp"

namespace hiwater {

namespace {

constexpr std::array hooked_functions{"malloc",
                                      "free",
                                      "calloc",
                                      "realloc",
                                      "posix_memalign",
                                      "aligned_alloc",
                                      "memalign",
                                      "valloc",
                                      "free_sized",
                                      "free_aligned_sized",
                                      "mmap",
                                      "mmap64",
                                      "munmap",
                                      "mremap",
                                      "madvise",
                                      "sbrk",
                                      "arrow_mi_malloc_aligned",
                                      "arrow_mi_realloc_aligned",
                                      "arrow_mi_free",
                                      "dlclose",
                                      "_exit"};

#ifdef __aarch64__
constexpr std::uint32_t jump_slot = R_AARCH64_JUMP_SLOT;
constexpr std::uint32_t global_data = R_AARCH64_GLOB_DAT;
constexpr std::uint32_t pointer_in_data = R_AARCH64_ABS64;
#else
constexpr std::uint32_t jump_slot = R_X86_64_JUMP_SLOT;
constexpr std::uint32_t global_data = R_X86_64_GLOB_DAT;
constexpr std::uint32_t pointer_in_data = R_X86_64_64;
#endif

SharedLibrary load_hooks(const TraceFolder& folder) {
  const auto library =
      SharedLibrary::open(folder.add_library(trace::attached_library, inject_host_file()));
  if (!library)
    throw Error("cannot load the profiler: " + library.why().detail, "profile a command instead");
  return library.value();
}

/// On CLOCK_REALTIME, which file times use. 0 if it cannot be read.
std::int64_t own_start_nanoseconds() {
  const auto state = Process(own_pid_in_proc()).state();
  if (!state) return 0;
  return nanoseconds_on(CLOCK_REALTIME) - nanoseconds_on(CLOCK_BOOTTIME) +
         std::int64_t(state->seconds_from_boot_to_start * 1e9);
}

/// Runs `work` inside `dl_iterate_phdr`, whose lock keeps modules from being unloaded.
template <class Work>
void with_loader_lock(Work work) {
  ::dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t, void* context) {
        (*static_cast<Work*>(context))(*first);
        return 1;
      },
      &work);
}

}  // namespace

struct Attachment::Module {
  struct AddressRange {
    std::uintptr_t start = UINTPTR_MAX;
    std::uintptr_t end = 0;

    void widen(std::uintptr_t from, std::uintptr_t to) {
      *this = {std::min(start, from), std::max(end, to)};
    }

    bool contains(const void* address) const {
      const auto number = reinterpret_cast<std::uintptr_t>(address);
      return start <= number && number < end;
    }
  };

  std::string name;
  std::uintptr_t bias;
  AddressRange whole;
  AddressRange writable;
  AddressRange read_only;  ///< RELRO: read-only once the module has been relocated.

  static std::vector<Module> all() {
    std::vector<Module> modules;
    const auto add = [](dl_phdr_info* info, std::size_t, void* list) {
      Module module{info->dlpi_name, info->dlpi_addr};
      const std::uint64_t page = Pagemap::page_bytes();
      for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
        const std::uintptr_t start = info->dlpi_addr + segment.p_vaddr;
        const std::uintptr_t end = start + segment.p_memsz;
        if (segment.p_type == PT_LOAD) module.whole.widen(start, end);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
          module.writable.widen(start, end);
        if (segment.p_type == PT_GNU_RELRO)
          module.read_only = {start / page * page, end / page * page};
      }
      static_cast<std::vector<Module>*>(list)->push_back(std::move(module));
      return 0;
    };
    ::dl_iterate_phdr(add, &modules);
    return modules;
  }
};

Attachment::Attachment(const TraceFolder& folder) : library_(load_hooks(folder)) {
  set_process_start_(own_start_nanoseconds());
  for (const char* name : hooked_functions) hooks_[name].ours = library_.find({name});
  // This one also notices the release of large blocks from before the profile.
  hooks_["free"].ours = library_.find({"hiwater_attached_free"});
}

void Attachment::write(const Patch& patch, void* value) {
  const std::uint64_t page = Pagemap::page_bytes();
  void* start = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(patch.slot) / page * page);
  if (patch.is_read_only && ::mprotect(start, page, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(patch.slot, value, __ATOMIC_RELEASE);
  if (patch.is_read_only) ::mprotect(start, page, PROT_READ);
}

void Attachment::patch(const Module& module, const link_map& map) {
  const auto* symbols = trace::dynamic_table<ElfW(Sym)>(map, DT_SYMTAB);
  const char* names = trace::dynamic_table<char>(map, DT_STRTAB);
  for (const auto& [table, size] :
       {std::pair{DT_JMPREL, DT_PLTRELSZ}, std::pair{DT_RELA, DT_RELASZ}}) {
    for (const ElfW(Rela) & relocation :
         std::span(trace::dynamic_table<ElfW(Rela)>(map, table),
                   trace::dynamic_value(map, size) / sizeof(ElfW(Rela)))) {
      const std::uint32_t type = ELF64_R_TYPE(relocation.r_info);
      if (type != jump_slot && type != global_data && type != pointer_in_data) continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      const auto hook = hooks_.find(std::string_view(names + symbol.st_name));
      if (hook == hooks_.end() || !hook->second.next) continue;
      auto** slot = reinterpret_cast<void**>(map.l_addr + relocation.r_offset);
      if (!module.writable.contains(slot) || relocation.r_offset % sizeof *slot != 0) continue;
      // Patch only slots that point to the next definition or await lazy binding. A module that is
      // bound to another allocator, or defines its own, must keep that allocator.
      const bool is_unbound =
          type == jump_slot && module.whole.contains(*slot) &&
          (symbol.st_shndx == SHN_UNDEF || module.whole.contains(hook->second.next));
      if (*slot != hook->second.next && !is_unbound) continue;
      write(patches_.emplace_back(
                Patch{slot, *slot, hook->second.ours, module.read_only.contains(slot)}),
            hook->second.ours);
    }
  }
}

void Attachment::hook_new_modules() {
  std::uint64_t loads = 0;
  with_loader_lock([&](const dl_phdr_info& any) { loads = any.dlpi_adds; });
  if (std::exchange(loads_seen_, loads) == loads) return;
  std::vector<std::pair<Module, const link_map*>> new_modules;
  for (Module& module : Module::all()) {
    if (pinned_.contains(module.name) || module.name.find("libhiwater_") != std::string::npos)
      continue;
    // `dlopen` waits until the module is fully loaded, and the handle keeps the module loaded.
    void* handle =
        ::dlopen(module.name.empty() ? nullptr : module.name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) continue;
    pinned_[module.name] = handle;
    link_map* map = nullptr;
    if (::dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_addr == module.bias)
      new_modules.emplace_back(std::move(module), map);
  }
  ::dlerror();  // Clears any error that our calls left.
  // The lookups walk the list of modules, which must not change meanwhile.
  with_loader_lock([this](const dl_phdr_info&) {
    for (const char* name : hooked_functions) {
      hooks_.at(name).next = next_definition_(name);
    }
  });
  for (const auto& [module, map] : new_modules) patch(module, *map);
}

void Attachment::open() {
  set_recording_(true);
  loads_seen_ = 0;
}

void Attachment::stop() {
  for (const Patch& patch : std::exchange(patches_, {})) {
    if (*patch.slot == patch.ours) write(patch, patch.original);
  }
  set_recording_(false);
  for (const auto& [name, handle] : std::exchange(pinned_, {})) ::dlclose(handle);
}

}  // namespace hiwater
