#include "trace/symbols/symbolizer.hpp"

#include <cxxabi.h>
#include <fcntl.h>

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
  // A symbol may end in its version, or in the suffix that LLVM's link-time optimisation adds.
  const std::string_view whole = symbol;
  std::string plain(whole.substr(0, std::min(whole.find('@'), whole.find(".llvm."))));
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
    for (const auto& [binary, open] : open_modules_) dw_.dwfl_end.call_unchecked(open.session);
  }

  Named name(const Binary& binary, const StackFrame& frame) {
    OpenModule& open = module_of(binary);
    if (!open.module) return {{frame}, 0, true};
    return {frames_in(open, frame), open.built_nanoseconds};
  }

 private:
  struct OpenModule {
    Dwfl* session = nullptr;
    Dwfl_Module* module = nullptr;
    std::int64_t built_nanoseconds = 0;
    RangeIndex<const char*> symbols;
  };

  Stack frames_in(OpenModule& open, StackFrame frame) {
    Dwfl_Module* module = open.module;
    const Dwarf_Addr call = frame.address - 1;  // The return address may be on the next line.
    if (const char** symbol = open.symbols.find(call)) frame.function = demangled(*symbol);

    if (is_system_runtime(frame)) return {frame};
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = unit_of(module, call, bias);
    Dwarf_Line* line = unit ? dw_.dwarf_getsrc_die(unit, call - bias) : nullptr;
    if (!line) return {frame};
    frame.file = path_in(unit, dw_.dwarf_linesrc(line, nullptr, nullptr));
    dw_.dwarf_lineno(line, &frame.line);

    Dwarf_Die functions_unit = unit_with_functions(unit);
    std::vector<Dwarf_Die> inlined = inlined_calls_at(&functions_unit, call - bias);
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

  trace::FileVersion build_id_version_of(Dwfl_Module* module) const {
    const unsigned char* bytes = nullptr;
    GElf_Addr address = 0;
    const int size = dw_.dwfl_module_build_id(module, &bytes, &address);
    if (size <= 0) return trace::unknown_version;
    return trace::version_from_build_id({reinterpret_cast<const char*>(bytes), std::size_t(size)});
  }

  /// Gives no module unless the file is the version that ran.
  OpenModule open_module(const Binary& binary, Descriptor file) {
    struct stat status {};
    if (!file || ::fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    Dwfl* session = dw_.dwfl_begin(&callbacks_);
    if (!session) return {};
    Dwfl_Module* module =
        dw_.dwfl_report_elf(session, "", binary.path.c_str(), file.number(), 0, true);
    if (module) file.release();  // libdw now owns it.
    dw_.dwfl_report_end(session, nullptr, nullptr);
    if (module && (binary.version == trace::version_from_status(status) ||
                   binary.version == build_id_version_of(module)))
      return {session, module, in_nanoseconds(status.st_mtim)};
    dw_.dwfl_end(session);
    return {};
  }

  OpenModule& module_of(const Binary& binary) {
    const auto [entry, is_new] = open_modules_.try_emplace({binary.path, binary.version});
    OpenModule& open = entry->second;
    if (!is_new || binary.version == trace::unknown_version) return open;
    open = open_module(binary,
                       Descriptor(::open(binary.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
    if (!open.module) open = open_module(binary, binary.open_kept());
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

  /// With `-gsplit-dwarf`, the binary has only a skeleton of each unit, with its line table. The
  /// functions are in a .dwo or .dwp file.
  Dwarf_Die unit_with_functions(Dwarf_Die* unit) const {
    std::uint8_t type = 0;
    Dwarf_Die split{};
    dw_.dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
    return type == DW_UT_skeleton && split.addr ? split : *unit;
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
  std::map<std::pair<std::string, trace::FileVersion>, OpenModule> open_modules_;
  std::map<const void*, RangeIndex<Dwarf_Die>> functions_by_unit_;
};

Symbolizer::Symbolizer() {
  if (const auto library = Libdw::load()) modules_ = std::make_unique<Modules>(library.value());
}

Symbolizer::~Symbolizer() = default;

Symbolizer::Named Symbolizer::name(const Binary& binary, std::uint64_t address) {
  const StackFrame frame{.module = binary.path, .address = address};
  return modules_ ? modules_->name(binary, frame) : Named{{frame}};
}

}  // namespace hiwater
