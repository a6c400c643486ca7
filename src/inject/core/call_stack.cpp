#include "inject/core/call_stack.hpp"

#include <csignal>
#include <utility>

#include "inject/core/code_files.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/pooled_stack.hpp"
#include "inject/core/python_callers.hpp"
#include "inject/core/python_frames.hpp"
#include "inject/core/unwind_rule.hpp"

namespace hiwater::inject {
namespace {

using trace::Offset;

constexpr Offset missing_frames = 0;

/// Whose code a frame belongs to. The interpreter's are hidden when Python frames are available.
enum class CodeOwner : std::uint16_t { program, package, interpreter, hiwater };

struct NativeFrame {
  UnwindRule rule;
  Offset frame = missing_frames;
  CodeOwner owner = CodeOwner::program;
  std::uint16_t library_bit = 0;
};

std::atomic<bool> has_jit_runtime = false;

void detect_jit_runtime(std::string_view module_name) {
  const bool is_node = module_name == "node" || module_name.starts_with("libnode.so");
  if (!is_node && module_name != "libjvm.so") return;
  has_jit_runtime = true;
  frame_tree()->jit_runtime = is_node ? trace::JitRuntime::node : trace::JitRuntime::jvm;
}

struct ModuleInfo {
  Offset file;
  CodeOwner owner;
  std::uint16_t library_bit;  ///< In a `LibrarySet`. 0 for what every thread uses, such as libc.
};

[[gnu::noinline]] ModuleInfo describe_module(const link_map& module) {
  detect_python(module);
  PathBuffer path;
  find_module_path(module, path);
  const std::string_view full_path(path.data());
  const std::string_view file(path.data() + (full_path.rfind('/') + 1));
  if (frame_tree()) detect_jit_runtime(file);
  CodeOwner owner = is_installed(full_path) ? CodeOwner::package : CodeOwner::program;
  if (&module == &own_module()) owner = CodeOwner::hiwater;
  if (file.starts_with("python") || file.starts_with("libpython")) owner = CodeOwner::interpreter;
  bool is_common = owner == CodeOwner::hiwater || owner == CodeOwner::interpreter;
  for (const std::string_view name : {"libc.so", "libc-", "libpthread", "libstdc++", "ld-linux"})
    is_common = is_common || file.starts_with(name);
  return {intern_module_file(module, path), owner,
          static_cast<std::uint16_t>(is_common ? 0 : 1 + hash_of(file) % 63)};
}

NativeFrame native_frame_at(std::uintptr_t pc) {
  static Memo<NativeFrame, 8192> frames;
  static Memo<ModuleInfo, 256> names;
  const std::uint64_t generation = unload_count() << 48U;
  return frames.get_or_compute(hash_combine(generation, pc), [&]() -> NativeFrame {
    const Module module = module_at(reinterpret_cast<const void*>(pc - 1));
    if (!module.map) return {.frame = intern(trace::Frame{pc, intern_perf_map()})};
    const ModuleInfo name =
        names.get_or_compute(hash_combine(generation, reinterpret_cast<std::uintptr_t>(module.map)),
                             [&] { return describe_module(*module.map); });
    return {unwind_rule_at(pc, module.eh_frame_header),
            intern(trace::Frame{pc - module.map->l_addr, name.file}), name.owner, name.library_bit};
  });
}

/// A signal can land on any instruction. Outside the program's own code the line is of no interest,
/// so all addresses in a function share one frame.
NativeFrame interrupted_frame_at(std::uintptr_t pc) {
  const Module module = module_at(reinterpret_cast<const void*>(pc - 1));
  const std::uintptr_t start = function_start_at(pc, module.eh_frame_header);
  NativeFrame native = start != 0 ? native_frame_at(start + 1) : NativeFrame{};
  if (native.owner == CodeOwner::program) return native_frame_at(pc);
  native.rule = unwind_rule_at(pc, module.eh_frame_header);
  return native;
}

/// The caller's registers, as they will be after this function returns.
[[gnu::noinline]] Registers callers_registers() {
  return {reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
          reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()),
          *static_cast<const std::uintptr_t*>(__builtin_frame_address(0))};
}

/// A stack's frames, innermost first. A stack that is too deep ends in `missing_frames`.
class FrameList {
 public:
  bool is_full() const { return size_ == frames_.size(); }

  void add(Offset frame) {
    if (is_full() || (frame == missing_frames && size_ > 0 && frames_[size_ - 1] == frame)) return;
    frames_[size_] = size_ + 1 == frames_.size() ? missing_frames : frame;
    hash_ = hash_combine(hash_, frames_[size_++]);
  }

  /// Adds the Python frames whose evaluation loop lies below that address on the native stack.
  void add_python(PythonFrames& python, std::uintptr_t below) {
    while (python.any_left() && python.anchor() < below && !is_full()) {
      if (const Offset frame = python.intern_next()) add(frame);
    }
  }

  /// `caller` is the stack that these frames continue, or 0.
  Offset intern_stack(Offset caller) const {
    static Memo<std::uint64_t, 2048> stacks;
    return static_cast<Offset>(
        stacks.get_or_compute(hash_combine(hash_, caller), [&]() -> std::uint64_t {
          Offset stack = caller;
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

[[gnu::noinline]] Offset walk_stack(Registers registers, Readable::At origin, Callers callers) {
  Readable readable(origin);
  FrameList list;
  PythonFrames python(readable);
  const CodeOwner hidden = python.any_left() ? CodeOwner::interpreter : CodeOwner::hiwater;
  bool is_interrupted = origin == Readable::At::signal;
  const bool runs_python = python.any_left();
  bool is_in_interpreter = false;
  bool is_python_outermost = true;
  LibrarySet libraries = 0;
  // Hidden frames do not fill the list, so the number of steps has its own limit.
  for (int steps = 0; !list.is_full() && steps < 8192; ++steps) {
    const NativeFrame native = std::exchange(is_interrupted, false)
                                   ? interrupted_frame_at(registers.pc)
                                   : native_frame_at(registers.pc);
    // Generated code has no unwind tables, but Node's and the JVM's can keep frame pointers.
    const bool must_guess = has_jit_runtime.load(std::memory_order_relaxed) &&
                            native.rule.cfa_base == UnwindRule::Base::unknown;
    if (must_guess) readable.check_from_now_on();
    const bool has_caller = !native.rule.is_outermost() &&
                            (must_guess ? by_frame_pointer : native.rule).step(registers, readable);
    if (native.library_bit != 0) libraries |= LibrarySet{1} << native.library_bit;
    is_in_interpreter = is_in_interpreter || native.owner == CodeOwner::interpreter;
    // A greenlet, or a program that embeds Python, lies outside the outermost Python frame.
    is_python_outermost = is_python_outermost && (python.any_left() || native.library_bit == 0);
    if (has_caller) list.add_python(python, registers.sp);
    if (native.owner != hidden && native.owner != CodeOwner::hiwater) list.add(native.frame);
    if (has_caller) continue;
    if (!native.rule.is_outermost()) list.add(missing_frames);
    is_python_outermost = is_python_outermost && native.rule.is_outermost();
    break;
  }
  list.add_python(python, UINTPTR_MAX);
  if (runs_python && is_python_outermost && !list.is_full()) python.note_outermost_frame();
  if (runs_python) note_python_caller(python.thread_state(), python.innermost(), libraries);
  const bool is_pool_thread = callers == Callers::included && !runs_python && !is_in_interpreter;
  return list.intern_stack(is_pool_thread ? stack_of_python_caller(libraries) : 0);
}

/// If another signal is delivered just before ours, as Go's SIGPROF is at the same tick, ours
/// interrupts the first instruction of its handler. The registers then have the kernel's arguments
/// for that handler, and the third is the context that was really running.
const ucontext_t* context_outside_new_handler(const ucontext_t* context) {
  const auto& machine = context->uc_mcontext;
#if defined(__x86_64__)
  constexpr greg_t kernel_context_bytes = 304;
  const greg_t outer = machine.gregs[REG_RDX];
  const bool is_new_handler = outer == machine.gregs[REG_RSP] + 8 &&
                              machine.gregs[REG_RSI] == outer + kernel_context_bytes &&
                              machine.gregs[REG_RDI] > 0 && machine.gregs[REG_RDI] < NSIG;
#elif defined(__aarch64__)
  const auto outer = machine.regs[2];
  const bool is_new_handler = machine.regs[1] == machine.sp &&
                              outer == machine.sp + sizeof(siginfo_t) && machine.regs[0] > 0 &&
                              machine.regs[0] < NSIG;
#else
  const std::uintptr_t outer = 0;
  const bool is_new_handler = false;
#endif
  return is_new_handler ? reinterpret_cast<const ucontext_t*>(outer) : context;
}

}  // namespace

Offset capture_stack(Callers callers) {
  const link_map* python_before = python_module();
  const Registers registers = callers_registers();
  Offset stack = 0;
  on_pooled_stack([&] {
    stack = walk_stack(registers, Readable::At::call, callers);
    // The first walk through CPython discovers it, so a second walk is needed for its frames.
    if (python_module() != python_before)
      stack = walk_stack(registers, Readable::At::call, callers);
  });
  return stack;
}

Offset capture_interrupted_stack(const ucontext_t& context) {
  // The unwinder expects return addresses, and subtracts 1 from each. So 1 is added to the pc.
  const auto& machine = context_outside_new_handler(&context)->uc_mcontext;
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
  on_pooled_stack([&] { stack = walk_stack(registers, Readable::At::signal, Callers::included); });
  return stack;
}

std::size_t return_addresses(std::span<std::uintptr_t> addresses) {
  std::size_t count = 0;
  Registers registers = callers_registers();
  on_pooled_stack([&] {
    Readable readable(Readable::At::call);
    while (count < addresses.size() && native_frame_at(registers.pc).rule.step(registers, readable))
      addresses[count++] = registers.pc;
  });
  return count;
}

}  // namespace hiwater::inject
