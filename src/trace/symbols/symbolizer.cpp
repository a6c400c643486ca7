#include "trace/symbols/symbolizer.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <map>

#include "trace/symbols/frame_origin.hpp"
#include "trace/symbols/libdw.hpp"
#include "trace/symbols/range_index.hpp"

// Without this, libiberty declares a `basename` that conflicts with glibc's.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

namespace hiwater {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype(&std::free)>;

std::string demangled(const char* symbol) {
  if (!symbol) return {};
  std::string plain = std::string(symbol).substr(0, std::string_view(symbol).find('@'));
  // Rust comes first, since its older mangling is also valid C++ mangling.
  if (const Malloced<char> rust(::rust_demangle(plain.c_str(), 0), std::free); rust)
    return rust.get();
  if (!plain.starts_with("_Z")) return plain;  // Otherwise a C function `f` becomes "float".
  const Malloced<char> text(abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr),
                            std::free);
  return text ? text.get() : plain;
}

/// Line numbers in these modules do not help users, and their debug information is slowest to read.
bool is_system_runtime(const StackFrame& frame) {
  using enum FrameOrigin;
  return is_from(frame, {system_library, loader, interpreter, python_extension});
}

}  // namespace

class Symbolizer::Modules {
 public:
  explicit Modules(SharedLibrary library) : dw_{library} {
    callbacks_.find_elf = dw_.dwfl_build_id_find_elf.address();
    callbacks_.find_debuginfo = dw_.dwfl_standard_find_debuginfo.address();
  }
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules() {
    for (const auto& [path, open] : open_modules_) dw_.dwfl_end.call_unchecked(open.session);
  }

  std::vector<StackFrame> name(StackFrame frame) {
    OpenModule& open = module_at(frame.module);
    Dwfl_Module* module = open.module;
    if (!module) return {frame};
    const Dwarf_Addr call = frame.address - 1;  // The return address may be on the next line.
    if (const char** symbol = open.symbols.find(call)) frame.function = demangled(*symbol);

    if (is_system_runtime(frame)) return {frame};
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = unit_of(module, call, bias);
    Dwarf_Line* line = unit ? dw_.dwarf_getsrc_die(unit, call - bias) : nullptr;
    if (!line) return {frame};
    frame.file = path_in(unit, dw_.dwarf_linesrc(line, nullptr, nullptr));
    dw_.dwarf_lineno(line, &frame.line);

    std::vector<Dwarf_Die> inlined = inlined_calls_at(unit, call - bias);
    Dwarf_Files* files = nullptr;
    dw_.dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<StackFrame> frames;
    for (; !inlined.empty(); inlined.pop_back()) {
      Dwarf_Die* callee = &inlined.back();
      const char* linkage_name = text(callee, DW_AT_linkage_name);
      frames.emplace_back(frame).function =
          demangled(linkage_name ? linkage_name : text(callee, DW_AT_name));
      frame.file = path_in(
          unit, dw_.dwarf_filesrc(files, number(callee, DW_AT_call_file), nullptr, nullptr));
      frame.line = static_cast<int>(number(callee, DW_AT_call_line));
    }
    frames.push_back(frame);
    return frames;
  }

 private:
  struct OpenModule {
    Dwfl* session = nullptr;
    Dwfl_Module* module = nullptr;
    RangeIndex<const char*> symbols;
  };

  OpenModule& module_at(const std::string& path) {
    OpenModule& open = open_modules_[path];
    if (open.session) return open;
    open.session = dw_.dwfl_begin(&callbacks_);
    if (!open.session) return open;
    open.module = dw_.dwfl_report_elf(open.session, "", path.c_str(), -1, 0, true);
    dw_.dwfl_report_end(open.session, nullptr, nullptr);
    // Global symbols come after local ones, and so win among aliases.
    const int count = open.module ? dw_.dwfl_module_getsymtab(open.module) : 0;
    for (int index = 0; index < count; ++index) {
      GElf_Sym symbol{};
      GElf_Addr start = 0;
      const char* name = dw_.dwfl_module_getsym_info(open.module, index, &symbol, &start, nullptr,
                                                     nullptr, nullptr);
      if (name && symbol.st_size > 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
        open.symbols.add(start, start + symbol.st_size, name);
    }
    open.symbols.finish();
    return open;
  }

  /// Clang writes no .debug_aranges index, so its compilation units are searched one by one.
  Dwarf_Die* unit_of(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) const {
    Dwarf_Die* unit = dw_.dwfl_module_addrdie(module, address, &bias);
    if (unit && dw_.dwarf_haspc(unit, address - bias) == 1) return unit;
    for (unit = nullptr; (unit = dw_.dwfl_module_nextcu(module, unit, &bias));) {
      if (dw_.dwarf_haspc(unit, address - bias) == 1) break;
    }
    return unit;
  }

  /// Recurses into every DIE, since a lambda's code lies outside the range of its parent function.
  void index_functions(Dwarf_Die* parent, RangeIndex<Dwarf_Die>& functions) const {
    Dwarf_Die child;
    for (int more = dw_.dwarf_child(parent, &child); more == 0;
         more = dw_.dwarf_siblingof(&child, &child)) {
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      for (std::ptrdiff_t next = 0;
           dw_.dwarf_tag(&child) == DW_TAG_subprogram &&
           (next = dw_.dwarf_ranges(&child, next, &base, &start, &end)) > 0;)
        functions.add(start, end, child);
      index_functions(&child, functions);
    }
  }

  /// Outermost first.
  std::vector<Dwarf_Die> inlined_calls_at(Dwarf_Die* unit, Dwarf_Addr address) {
    const auto [known, is_new] = functions_by_unit_.try_emplace(unit->addr);
    if (is_new) {
      index_functions(unit, known->second);
      known->second.finish();
    }
    std::vector<Dwarf_Die> calls;
    Dwarf_Die* function = known->second.find(address);
    Dwarf_Die child;
    for (int more = function ? dw_.dwarf_child(function, &child) : 1; more == 0;) {
      const bool has_address = dw_.dwarf_haspc(&child, address) == 1;
      if (has_address && dw_.dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
      more = has_address ? dw_.dwarf_child(&child, &child) : dw_.dwarf_siblingof(&child, &child);
    }
    return calls;
  }

  const char* text(Dwarf_Die* entry, unsigned name) const {
    Dwarf_Attribute attribute;
    return dw_.dwarf_formstring(dw_.dwarf_attr_integrate(entry, name, &attribute));
  }

  Dwarf_Word number(Dwarf_Die* entry, unsigned name) const {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dw_.dwarf_formudata(dw_.dwarf_attr_integrate(entry, name, &attribute), &value);
    return value;
  }

  std::string path_in(Dwarf_Die* unit, const char* file) const {
    if (!file) return {};
    const char* folder = text(unit, DW_AT_comp_dir);
    return file[0] == '/' || !folder || folder[0] != '/' ? file : std::string(folder) + "/" + file;
  }

  Libdw dw_;
  Dwfl_Callbacks callbacks_{};
  std::map<std::string, OpenModule> open_modules_;
  std::map<const void*, RangeIndex<Dwarf_Die>> functions_by_unit_;
};

Symbolizer::Symbolizer() {
  if (const auto library = Libdw::load()) modules_ = std::make_unique<Modules>(library.value());
}

Symbolizer::~Symbolizer() = default;

std::vector<StackFrame> Symbolizer::name(const StackFrame& frame) {
  return modules_ && !frame.module.empty() ? modules_->name(frame) : std::vector{frame};
}

}  // namespace hiwater
