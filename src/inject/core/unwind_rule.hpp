#pragma once

// A minimal unwinder for DWARF call frame information (CFI). libunwind is unsuitable because it
// opens pipes in the target; libgcc takes the loader's lock, and parses the CFI for every frame.

#include <cstdint>

#include "inject/core/readable.hpp"

namespace hiwater::inject {

/// The registers that unwinding needs.
struct Registers {
  std::uintptr_t pc;  ///< A return address.
  std::uintptr_t sp;
  std::uintptr_t fp;
  std::uintptr_t link = 0;  ///< Arm's link register, only in a frame that a signal interrupted.
};

/// How to compute the caller's registers from a frame's, at one address in the code.
struct UnwindRule {
  enum class Base : std::uint8_t { unknown, unchanged, undefined, cfa, sp, fp };

  // The canonical frame address (CFA) is the caller's stack pointer: its base plus its offset. The
  // caller's pc and fp are loaded from memory, each at its base plus its offset.
  std::int32_t cfa_offset = 0;
  std::int32_t pc_offset = 0;
  std::int32_t fp_offset = 0;
  Base cfa_base = Base::unknown;
  Base pc_base = Base::unknown;
  Base fp_base = Base::unchanged;
  bool cfa_is_saved = false;  ///< The CFA is loaded too, as in a realigned frame or a signal frame.

  bool is_outermost() const { return pc_base == Base::undefined; }

  /// Replaces `registers` with the caller's. False if the caller cannot be found.
  bool step(Registers& registers, Readable& readable) const {
    std::uintptr_t cfa = 0;
    const auto base_of = [&](Base base) -> std::uintptr_t {
      if (base == Base::sp) return registers.sp;
      if (base == Base::fp) return registers.fp >= registers.sp ? registers.fp : 0;
      return base == Base::cfa ? cfa : 0;
    };
    const auto saved_at = [&](Base base, std::int32_t offset) -> std::uintptr_t {
      const std::uintptr_t start = base_of(base);
      return start == 0 || !readable(start + offset)
                 ? 0
                 : *reinterpret_cast<const std::uintptr_t*>(start + offset);
    };
    if (base_of(cfa_base) == 0) return false;
    // Code with faulty CFI may have left anything in the frame pointer.
    constexpr std::uintptr_t usual_frame_bytes = 2048;
    if (cfa_base == Base::fp && registers.fp - registers.sp > usual_frame_bytes &&
        !is_readable(registers.fp))
      return false;
    cfa = cfa_is_saved ? saved_at(cfa_base, cfa_offset) : base_of(cfa_base) + cfa_offset;
    // A signal handler may run on another stack, and the interrupted pc is not a return address.
    const bool is_signal = cfa_is_saved && cfa_base == Base::sp;
    const bool is_leaf = registers.link != 0 && pc_base != Base::cfa;
    if (cfa + (is_leaf ? 1 : 0) <= registers.sp && !is_signal) return false;
    const std::uintptr_t pc =
        without_signature(is_leaf ? registers.link : saved_at(pc_base, pc_offset));
    registers = {pc + (is_signal ? 1 : 0), cfa,
                 fp_base == Base::unchanged ? registers.fp : saved_at(fp_base, fp_offset)};
    return pc != 0;
  }

  /// Removes Arm's pointer authentication code from the upper 16 bits.
  static std::uintptr_t without_signature(std::uintptr_t pc) { return pc << 16U >> 16U; }
};

/// For code that keeps the usual frame record: the caller's frame pointer, then the return address.
constexpr UnwindRule by_frame_pointer{
    16, -8, -16, UnwindRule::Base::fp, UnwindRule::Base::cfa, UnwindRule::Base::cfa};

/// The rule at the return address `pc`. Its CFA is unknown if the CFI is missing or unusual.
UnwindRule unwind_rule_at(std::uintptr_t pc, const std::uint8_t* eh_frame_header);

/// The start of the function that contains the return address `pc`, or 0.
std::uintptr_t function_start_at(std::uintptr_t pc, const std::uint8_t* eh_frame_header);

}  // namespace hiwater::inject
