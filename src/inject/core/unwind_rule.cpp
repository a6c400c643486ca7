// The formats are those of DWARF 5, section 6.4, and of the LSB's chapter on exception frames.

#include "inject/core/unwind_rule.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>

namespace hiwater::inject {
namespace {

using Base = UnwindRule::Base;

#if defined(__x86_64__)
constexpr std::uint64_t sp_register = 7;
constexpr std::uint64_t fp_register = 6;
#elif defined(__aarch64__)
constexpr std::uint64_t sp_register = 31;
constexpr std::uint64_t fp_register = 29;
#else
constexpr std::uint64_t sp_register = -1;
constexpr std::uint64_t fp_register = -1;
#endif

Base base_for(std::uint64_t number) {
  if (number == sp_register) return Base::sp;
  return number == fp_register ? Base::fp : Base::unknown;
}

struct CfiCursor {
  const std::uint8_t* at;

  template <class Number>
  Number fixed() {
    Number number;
    std::memcpy(&number, at, sizeof number);
    at += sizeof number;
    return number;
  }

  std::uint64_t uleb128() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      number |= std::uint64_t{*at & 0x7fU} << shift;
      if (*at++ < 0x80) return number;
    }
  }

  std::int64_t sleb128() {
    const std::uint8_t* start = at;
    const std::uint64_t number = uleb128();
    const auto unused = static_cast<unsigned>(std::max<std::ptrdiff_t>(64 - 7 * (at - start), 0));
    return static_cast<std::int64_t>(number << unused) >> unused;
  }

  /// Reads a value in a DW_EH_PE encoding, without adding the base that it is relative to.
  std::uint64_t encoded(std::uint8_t encoding) {
    switch (encoding & 7U) {
      case 1: return uleb128();
      case 2: return fixed<std::uint16_t>();
      case 3: return fixed<std::uint32_t>();
      default: return fixed<std::uint64_t>();
    }
  }

  /// Reads an entry's length field, and returns the entry's end.
  const std::uint8_t* end_of_entry() {
    const auto length = fixed<std::uint32_t>();
    return at + length;
  }
};

/// A common information entry (CIE): what the functions of one object file share.
struct Cie {
  explicit Cie(CfiCursor in) : end(in.end_of_entry()) {
    in.fixed<std::uint32_t>();
    const auto version = in.fixed<std::uint8_t>();
    const char* augmentation = reinterpret_cast<const char*>(in.at);
    in.at += std::strlen(augmentation) + 1;
    code_factor = in.uleb128();
    data_factor = in.sleb128();
    pc_register = version == 1 ? in.fixed<std::uint8_t>() : in.uleb128();
    has_augmentation = *augmentation == 'z';
    const std::uint64_t length = has_augmentation ? in.uleb128() : 0;
    instructions = in.at + length;
    for (; has_augmentation && *augmentation != '\0'; ++augmentation) {
      if (*augmentation == 'R') address_encoding = in.fixed<std::uint8_t>();
      if (*augmentation == 'L') in.fixed<std::uint8_t>();
      if (*augmentation == 'P') in.encoded(in.fixed<std::uint8_t>());
    }
  }

  const std::uint8_t* end;
  const std::uint8_t* instructions;
  std::uint64_t code_factor;
  std::int64_t data_factor;
  std::uint64_t pc_register;
  std::uint8_t address_encoding = 0;
  bool has_augmentation;
};

/// DWARF's DW_CFA_* opcodes.
enum CfiOpcode : std::uint8_t {
  dw_nop = 0x00,
  dw_advance_loc1 = 0x02,
  dw_advance_loc2,
  dw_advance_loc4,
  dw_offset_extended,
  dw_restore_extended,
  dw_undefined,
  dw_same_value,
  dw_register,
  dw_remember_state,
  dw_restore_state,
  dw_def_cfa,
  dw_def_cfa_register,
  dw_def_cfa_offset,
  dw_def_cfa_expression,
  dw_expression,
  dw_offset_extended_sf,
  dw_def_cfa_sf,
  dw_def_cfa_offset_sf,
  dw_negate_ra_state = 0x2d,
  dw_gnu_args_size,
  // These have their operand in their low six bits.
  dw_advance_loc = 0x40,
  dw_offset = 0x80,
  dw_restore = 0xc0,
};

/// Executes a function's CFI instructions up to one offset in its code.
class CfiInterpreter {
 public:
  CfiInterpreter(const Cie& cie, std::uint64_t code_offset)
      : cie_(cie), code_offset_(code_offset) {}

  UnwindRule run(CfiCursor instructions, const std::uint8_t* end) {
    if (!run_until({cie_.instructions}, cie_.end)) return {};
    initial_ = rule_;
    return run_until(instructions, end) ? rule_ : UnwindRule{};
  }

 private:
  struct Expression {
    Base base;
    std::int64_t offset;
    bool is_dereferenced;
  };

  /// Supports only what compilers emit: a register plus an offset, optionally dereferenced.
  static Expression read_expression(CfiCursor& in) {
    constexpr std::uint64_t op_breg0 = 0x70;
    constexpr std::uint8_t op_deref = 0x06;
    const std::uint64_t length = in.uleb128();
    CfiCursor body = in;
    in.at += length;
    Expression found{base_for(body.fixed<std::uint8_t>() - op_breg0), body.sleb128()};
    found.is_dereferenced = body.at + 1 == in.at && *body.at == op_deref;
    if (body.at != in.at && !found.is_dereferenced) found.base = Base::unknown;
    return found;
  }

  void save(std::uint64_t number, Base base, std::int64_t distance = 0) {
    if (number == cie_.pc_register) {
      rule_.pc_base = base;
      rule_.pc_offset = static_cast<std::int32_t>(distance);
    } else if (number == fp_register) {
      rule_.fp_base = base;
      rule_.fp_offset = static_cast<std::int32_t>(distance);
    }
  }

  void restore_initial(std::uint64_t number) {
    if (number == fp_register) return save(number, initial_.fp_base, initial_.fp_offset);
    save(number, initial_.pc_base, initial_.pc_offset);
  }

  void define_cfa(const Expression& as) {
    rule_.cfa_base = as.base;
    rule_.cfa_offset = static_cast<std::int32_t>(as.offset);
    rule_.cfa_is_saved = as.is_dereferenced;
  }

  bool run_until(CfiCursor in, const std::uint8_t* end) {
    while (in.at < end && advanced_ * cie_.code_factor <= code_offset_) {
      if (!execute(in)) return false;
    }
    return true;
  }

  /// False for an unsupported instruction.
  bool execute(CfiCursor& in) {
    const auto byte = in.fixed<std::uint8_t>();
    const std::uint64_t operand = byte & 0x3fU;
    const auto uleb = [&] { return static_cast<std::int64_t>(in.uleb128()); };
    const std::int64_t factor = cie_.data_factor;
    switch (byte < dw_advance_loc ? byte : byte - operand) {
      case dw_nop:
      case dw_negate_ra_state: break;
      case dw_gnu_args_size: in.uleb128(); break;
      case dw_advance_loc: advanced_ += operand; break;
      case dw_advance_loc1: advanced_ += in.fixed<std::uint8_t>(); break;
      case dw_advance_loc2: advanced_ += in.fixed<std::uint16_t>(); break;
      case dw_advance_loc4: advanced_ += in.fixed<std::uint32_t>(); break;

      case dw_offset: save(operand, Base::cfa, uleb() * factor); break;
      case dw_offset_extended:
      case dw_offset_extended_sf: {
        const std::uint64_t number = in.uleb128();
        save(number, Base::cfa, (byte == dw_offset_extended ? uleb() : in.sleb128()) * factor);
        break;
      }
      case dw_expression: {
        const std::uint64_t number = in.uleb128();
        const Expression location = read_expression(in);
        save(number, location.is_dereferenced ? Base::unknown : location.base, location.offset);
        break;
      }
      case dw_register:
        save(in.uleb128(), Base::unknown);
        in.uleb128();
        break;
      case dw_undefined: save(in.uleb128(), Base::undefined); break;
      case dw_same_value: save(in.uleb128(), Base::unchanged); break;
      case dw_restore: restore_initial(operand); break;
      case dw_restore_extended: restore_initial(in.uleb128()); break;

      case dw_def_cfa: define_cfa({base_for(in.uleb128()), uleb()}); break;
      case dw_def_cfa_sf: define_cfa({base_for(in.uleb128()), in.sleb128() * factor}); break;
      case dw_def_cfa_register: define_cfa({base_for(in.uleb128()), rule_.cfa_offset}); break;
      case dw_def_cfa_offset: define_cfa({rule_.cfa_base, uleb()}); break;
      case dw_def_cfa_offset_sf: define_cfa({rule_.cfa_base, in.sleb128() * factor}); break;
      case dw_def_cfa_expression: define_cfa(read_expression(in)); break;

      case dw_remember_state:
        if (depth_ == state_stack_.size()) return false;
        state_stack_[depth_++] = rule_;
        break;
      case dw_restore_state:
        if (depth_ == 0) return false;
        rule_ = state_stack_[--depth_];
        break;
      default: return false;
    }
    return true;
  }

  const Cie& cie_;
  std::uint64_t code_offset_;
  std::uint64_t advanced_ = 0;
  UnwindRule rule_;
  UnwindRule initial_;
  std::array<UnwindRule, 4> state_stack_;
  std::size_t depth_ = 0;
};

/// An entry of the binary search table in .eh_frame_hdr, as 32-bit offsets from that header.
struct FdeIndexEntry {
  std::int32_t start;
  std::int32_t entry;
};

/// The last function that starts at or before the address, or null.
const FdeIndexEntry* function_before(std::uintptr_t address, const std::uint8_t* eh_frame_header) {
  constexpr std::uint8_t relative_to_header = 0x3b;
  if (!eh_frame_header || eh_frame_header[3] != relative_to_header) return nullptr;
  CfiCursor in{eh_frame_header + 4};
  in.encoded(eh_frame_header[1]);
  const std::uint64_t count = in.encoded(eh_frame_header[2]);
  const std::span index(reinterpret_cast<const FdeIndexEntry*>(in.at), count);
  const auto code_offset =
      static_cast<std::int64_t>(address - reinterpret_cast<std::uintptr_t>(eh_frame_header));
  const auto after = std::partition_point(index.begin(), index.end(), [&](FdeIndexEntry candidate) {
    return candidate.start <= code_offset;
  });
  return after == index.begin() ? nullptr : &after[-1];
}

/// A frame description entry (FDE): the CFI of one function.
struct Fde {
  std::uintptr_t start;
  Cie cie;
  const std::uint8_t* instructions;
  const std::uint8_t* end;
};

/// Code written in assembly often has no FDE.
std::optional<Fde> fde_at(std::uintptr_t address, const std::uint8_t* eh_frame_header) {
  const FdeIndexEntry* function = function_before(address, eh_frame_header);
  if (!function) return std::nullopt;
  const auto start = reinterpret_cast<std::uintptr_t>(eh_frame_header + function->start);
  CfiCursor in{eh_frame_header + function->entry};
  const std::uint8_t* end = in.end_of_entry();
  const Cie cie({in.at - CfiCursor(in).fixed<std::uint32_t>()});
  in.fixed<std::uint32_t>();
  in.encoded(cie.address_encoding);
  if (address - start >= in.encoded(cie.address_encoding)) return std::nullopt;
  const std::uint64_t augmentation = cie.has_augmentation ? in.uleb128() : 0;
  return Fde{start, cie, in.at + augmentation, end};
}

}  // namespace

std::uintptr_t function_start_at(std::uintptr_t pc, const std::uint8_t* eh_frame_header) {
  const std::optional<Fde> fde = fde_at(pc - 1, eh_frame_header);
  return fde ? fde->start : 0;
}

UnwindRule unwind_rule_at(std::uintptr_t pc, const std::uint8_t* eh_frame_header) {
  // One byte back, since a call that never returns may be its function's last instruction.
  const std::optional<Fde> fde = fde_at(pc - 1, eh_frame_header);
  if (!fde) return {};
  return CfiInterpreter(fde->cie, pc - 1 - fde->start).run({fde->instructions}, fde->end);
}

}  // namespace hiwater::inject
