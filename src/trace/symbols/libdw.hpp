#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "base/system/shared_library.hpp"

#ifdef HIWATER_LINKS_LIBDW
#define HIWATER_LIBDW(function) HIWATER_LINK(function, function)
#else
#define HIWATER_LIBDW(function) HIWATER_BIND(function, function)
#endif

namespace hiwater {

/// The functions of elfutils' libdw that the symbolizer calls, either linked in or loaded at run
/// time.
class Libdw {
  SharedLibrary library_;

 public:
  /// The system's copy is loaded on demand: it and its compression libraries would slow every
  /// start.
  static Reading<SharedLibrary> load() {
#ifdef HIWATER_LINKS_LIBDW
    return SharedLibrary::if_loaded("libdw.so.1");
#else
    return SharedLibrary::open("libdw.so.1");
#endif
  }

  explicit Libdw(SharedLibrary library) : library_(library) {}

  HIWATER_LIBDW(dwfl_begin);
  HIWATER_LIBDW(dwfl_end);
  HIWATER_LIBDW(dwfl_report_elf);
  HIWATER_LIBDW(dwfl_report_end);
  HIWATER_LIBDW(dwfl_build_id_find_elf);
  HIWATER_LIBDW(dwfl_standard_find_debuginfo);
  HIWATER_LIBDW(dwfl_module_build_id);
  HIWATER_LIBDW(dwfl_module_getsymtab);
  HIWATER_LIBDW(dwfl_module_getsym_info);
  HIWATER_LIBDW(dwfl_module_addrdie);
  HIWATER_LIBDW(dwfl_module_nextcu);
  HIWATER_LIBDW(dwarf_cu_info);
  HIWATER_LIBDW(dwarf_haspc);
  HIWATER_LIBDW(dwarf_ranges);
  HIWATER_LIBDW(dwarf_child);
  HIWATER_LIBDW(dwarf_siblingof);
  HIWATER_LIBDW(dwarf_tag);
  HIWATER_LIBDW(dwarf_getsrc_die);
  HIWATER_LIBDW(dwarf_linesrc);
  HIWATER_LIBDW(dwarf_lineno);
  HIWATER_LIBDW(dwarf_attr_integrate);
  HIWATER_LIBDW(dwarf_formstring);
  HIWATER_LIBDW(dwarf_formudata);
  HIWATER_LIBDW(dwarf_getsrcfiles);
  HIWATER_LIBDW(dwarf_filesrc);
};

}  // namespace hiwater
