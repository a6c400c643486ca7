#include "inject/core/call_stack.hpp"

#include <unistd.h>

#include <cstring>
#include <utility>

#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/own_stack.hpp"
#include "inject/core/python_frames.hpp"
#include "inject/core/unwind_rule.hpp"

namespace hiwater::inject {
namespace {

using trace::Offset;

constexpr Offset missing_frames = 0;

/// Whose code a frame is. Where Python's frames are known, the interpreter's add nothing.
enum class Owner : std::uint32_t { program, package, interpreter, hiwater };

struct NativeFrame {
  UnwindRule rule;
  Offset frame = missing_frames;
  Owner owner = Owner::program;
};

struct ModuleName {
  Offset path;
  Owner owner;
};

/// Resolved here and now, since a name may be relative to a folder that the program will leave.
[[gnu::noinline]] ModuleName name_of(const link_map& module) {
  look_for_python(module);
  std::array<char, longest_text> path{};
  const char* name = module.l_name;
  if (name[0] == '\0') {
    // The main thread may have ended.
    if (::readlink("/proc/self/exe", path.data(), path.size() - 1) < 0 &&
        ::readlink("/proc/thread-self/exe", path.data(), path.size() - 1) < 0)
      path[0] = '?';
  } else if (name[0] != '/' && ::getcwd(path.data(), path.size() - 1)) {
    path[std::strlen(path.data())] = '/';
  }
  std::strncat(path.data(), name, path.size() - 1 - std::strlen(path.data()));
  const std::string_view whole(path.data());
  const std::string_view file(path.data() + (whole.rfind('/') + 1));
  const bool is_installed = whole.starts_with("/lib") || whole.starts_with("/usr/lib") ||
                            std::strstr(path.data(), "-packages/");
  Owner owner = is_installed ? Owner::package : Owner::program;
  if (&module == &own_module()) owner = Owner::hiwater;
  if (file.starts_with("python") || file.starts_with("libpython")) owner = Owner::interpreter;
  return {intern(whole), owner};
}

NativeFrame native_frame_at(std::uintptr_t pc) {
  static Memo<NativeFrame, 8192> frames;
  static Memo<ModuleName, 256> names;
  const std::uint64_t era = unload_count() << 48U;
  return frames.answer(mixed(era, pc), [&]() -> NativeFrame {
    const Module module = module_at(reinterpret_cast<const void*>(pc - 1));
    if (!module.map) return {};
    const ModuleName name = names.answer(mixed(era, reinterpret_cast<std::uintptr_t>(module.map)),
                                         [&] { return name_of(*module.map); });
    return {unwind_rule_at(pc, module.eh_frame_header),
            intern(trace::Frame{pc - module.map->l_addr, name.path}), name.owner};
  });
}

/// A signal can come at any instruction. Where nobody will look for the line, they are all one.
NativeFrame interrupted_frame_at(std::uintptr_t pc) {
  const Module module = module_at(reinterpret_cast<const void*>(pc - 1));
  const std::uintptr_t start = function_start_at(pc, module.eh_frame_header);
  NativeFrame native = start != 0 ? native_frame_at(start + 1) : NativeFrame{};
  if (native.owner == Owner::program) return native_frame_at(pc);
  native.rule = unwind_rule_at(pc, module.eh_frame_header);
  return native;
}

/// As they will be when this has returned.
[[gnu::noinline]] Registers callers_registers() {
  return {reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
          reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()),
          *static_cast<const std::uintptr_t*>(__builtin_frame_address(0))};
}

/// Innermost first.
class FrameList {
 public:
  bool is_full() const { return size_ == frames_.size(); }

  void add(Offset frame) {
    if (is_full() || (frame == missing_frames && size_ > 0 && frames_[size_ - 1] == frame)) return;
    frames_[size_] = size_ + 1 == frames_.size() ? missing_frames : frame;
    hash_ = mixed(hash_, frames_[size_++]);
  }

  /// Those that the native frames below that address are running.
  void add_python(PythonFrames& python, std::uintptr_t below) {
    while (python.any_left() && python.anchor() < below && !is_full()) {
      if (const Offset frame = python.take()) add(frame);
    }
  }

  Offset in_the_tree() const {
    static Memo<std::uint64_t, 2048> stacks;
    return static_cast<Offset>(stacks.answer(hash_, [&]() -> std::uint64_t {
      Offset stack = 0;
      for (std::size_t at = size_; at-- > 0;) {
        stack = intern(trace::Call{stack, frames_[at]});
        if (stack == 0) break;
      }
      return stack;
    }));
  }

 private:
  std::array<Offset, 512> frames_;
  std::size_t size_ = 0;
  std::uint64_t hash_ = 1;
};

[[gnu::noinline]] Offset walk_stack(Registers registers, Readable::At moment) {
  Readable readable(moment);
  FrameList list;
  PythonFrames python(readable);
  const Owner hidden = python.any_left() ? Owner::interpreter : Owner::hiwater;
  bool is_interrupted = moment == Readable::At::signal;
  // Hidden frames take no room in the list, so they are counted.
  for (int steps = 0; !list.is_full() && steps < 8192; ++steps) {
    const NativeFrame native = std::exchange(is_interrupted, false)
                                   ? interrupted_frame_at(registers.pc)
                                   : native_frame_at(registers.pc);
    const bool has_caller = !native.rule.is_outermost() && native.rule.step(registers, readable);
    if (has_caller) list.add_python(python, registers.sp);
    if (native.owner != hidden && native.owner != Owner::hiwater) list.add(native.frame);
    if (has_caller) continue;
    if (!native.rule.is_outermost()) list.add(missing_frames);
    break;
  }
  list.add_python(python, UINTPTR_MAX);
  return list.in_the_tree();
}

}  // namespace

Offset capture_stack() {
  const link_map* python_before = python_module();
  const Registers registers = callers_registers();
  Offset stack = 0;
  on_own_stack([&] {
    stack = walk_stack(registers, Readable::At::call);
    // An interpreter is found by the first walk through it.
    if (python_module() != python_before) stack = walk_stack(registers, Readable::At::call);
  });
  return stack;
}

Offset capture_interrupted_stack(const ucontext_t& context) {
  // One is added, since every other frame is known by the address after its call.
  const auto& machine = context.uc_mcontext;
#if defined(__x86_64__)
  const Registers registers{std::uintptr_t(machine.gregs[REG_RIP]) + 1,
                            std::uintptr_t(machine.gregs[REG_RSP]),
                            std::uintptr_t(machine.gregs[REG_RBP])};
#elif defined(__aarch64__)
  const Registers registers{machine.pc + 1, machine.sp, machine.regs[29], machine.regs[30]};
#else
  const Registers registers{1};
#endif
  Offset stack = 0;
  on_own_stack([&] { stack = walk_stack(registers, Readable::At::signal); });
  return stack;
}

std::size_t return_addresses(std::span<std::uintptr_t> addresses) {
  std::size_t count = 0;
  Registers registers = callers_registers();
  on_own_stack([&] {
    Readable readable(Readable::At::call);
    while (count < addresses.size() && native_frame_at(registers.pc).rule.step(registers, readable))
      addresses[count++] = registers.pc;
  });
  return count;
}

}  // namespace hiwater::inject
