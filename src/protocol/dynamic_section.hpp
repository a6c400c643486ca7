#pragma once

// Reads the ELF dynamic section of a loaded module.

#include <link.h>

#include <cstdint>

namespace hiwater::trace {

inline std::uintptr_t dynamic_value(const link_map& module, std::int64_t tag) {
  for (const ElfW(Dyn)* entry = module.l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/// The table that a DT_* tag points to, or null. The loader has already relocated the address,
/// unless the dynamic section is read-only.
template <class Item>
const Item* dynamic_table(const link_map& module, std::int64_t tag) {
  const std::uintptr_t address = dynamic_value(module, tag);
  if (address == 0) return nullptr;
  return reinterpret_cast<const Item*>(address < module.l_addr ? address + module.l_addr : address);
}

}  // namespace hiwater::trace
