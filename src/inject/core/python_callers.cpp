#include "inject/core/python_callers.hpp"

#include <algorithm>

#include "base/system/nanoseconds.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/python_code.hpp"
#include "inject/core/python_frames.hpp"

namespace hiwater::inject {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// Its thread may have ended, so its state is read like any other memory that may be gone.
struct PythonThread {
  std::atomic<const char*> state;
  std::atomic<LibrarySet> libraries;    ///< Of its last stack that had any.
  std::atomic<std::uint64_t> position;  ///< A hash of where that stack was in its Python code.
  std::atomic<std::int64_t> seen_at_nanoseconds;
};

constinit std::array<PythonThread, 64> python_threads{};

/// Reads a thread's frames from the innermost, skipping shims.
class FrameCursor {
 public:
  FrameCursor(const char* state, const OtherThreadMemory& memory) : memory_(memory) {
    const PythonLayout& layout = python_layout();
    const bool is_in_cframe = layout.state_cframe != 0 && layout.minor_version > 10;
    next_ = pointer_at(is_in_cframe ? pointer_at(state, layout.state_cframe) : state,
                       layout.state_frame);
  }

  /// False after the outermost frame.
  bool read(CodePosition& position) {
    constexpr int max_shims_in_a_row = 4;
    std::array<char, 128> frame{};
    for (int shims = 0; shims < max_shims_in_a_row; ++shims) {
      if (!memory_.copy(next_, frame.data(), python_frame_bytes())) return false;
      next_ = field_at(frame.data(), python_layout().frame_previous);
      position = position_in(frame.data());
      if (!is_shim(frame.data())) return true;
    }
    return false;
  }

 private:
  const char* pointer_at(const char* object, int offset) const {
    const char* pointer = nullptr;
    return object && memory_.copy(object + offset, static_cast<void*>(&pointer), sizeof pointer)
               ? pointer
               : nullptr;
  }

  const OtherThreadMemory& memory_;
  const char* next_;
};

std::uint64_t hash_position(std::uint64_t seed, const CodePosition& position) {
  return hash_combine(hash_combine(seed, std::uintptr_t(position.code)), position.instruction);
}

struct CallerFrame {
  trace::Offset frame;  ///< 0 if it cannot be read.
  std::uint16_t is_in_standard_library;
  std::uint16_t is_permanent;
};

/// Reading a frame takes several system calls, so those of libraries' functions are remembered.
/// Other code, such as a notebook's cell, is often freed, and its address is then used again.
CallerFrame caller_frame_at(const CodePosition& position, OtherThreadMemory& memory) {
  static Memo<CallerFrame, 4096> frames;
  bool is_fresh = false;
  const auto read = [&] {
    is_fresh = true;
    const CodePlace place = place_of_code(position.code, memory);
    const bool is_library =
        place == CodePlace::standard_library || place == CodePlace::installed_package;
    const trace::Offset frame = intern_python_frame(position, memory);
    return CallerFrame{frame, place == CodePlace::standard_library,
                       frame != 0 && is_library && !is_module_body(position.code, memory)};
  };
  const CallerFrame known = frames.get_or_compute(hash_position(1, position), read);
  return known.is_permanent != 0 || is_fresh ? known : read();
}

const char* choose_caller(LibrarySet libraries, OtherThreadMemory& memory) {
  struct Candidates {
    const char* last = nullptr;
    int count = 0;
  };
  Candidates all;
  Candidates seen_in_library;
  const char* still_in_call = nullptr;
  std::int64_t latest_nanoseconds = 0;
  for (const PythonThread& thread : python_threads) {
    const char* state = thread.state.load(relaxed);
    CodePosition innermost{};
    if (!state || !FrameCursor(state, memory).read(innermost)) continue;
    const CallerFrame frame = caller_frame_at(innermost, memory);
    if (frame.frame == 0 || frame.is_in_standard_library != 0) continue;
    all = {state, all.count + 1};
    if ((thread.libraries.load(relaxed) & libraries) == 0) continue;
    seen_in_library = {state, seen_in_library.count + 1};
    const std::int64_t seen_at = thread.seen_at_nanoseconds.load(relaxed);
    if (thread.position.load(relaxed) != hash_position(1, innermost) ||
        seen_at < latest_nanoseconds)
      continue;
    still_in_call = state;
    latest_nanoseconds = seen_at;
  }
  if (still_in_call) return still_in_call;
  if (seen_in_library.count == 1) return seen_in_library.last;
  return all.count == 1 ? all.last : nullptr;
}

}  // namespace

void note_python_caller(const char* thread_state, const CodePosition& innermost,
                        LibrarySet libraries) {
  auto thread = std::ranges::find_if(python_threads, [&](const PythonThread& known) {
    return known.state.load(relaxed) == thread_state;
  });
  const bool is_new = thread == python_threads.end();
  if (is_new) {
    // The first slot is usually the main thread's, which may wait for long and is never replaced.
    const auto first = python_threads.begin() + (python_threads[0].state.load(relaxed) ? 1 : 0);
    thread = std::ranges::min_element(
        first, python_threads.end(), {},
        [](const PythonThread& known) { return known.seen_at_nanoseconds.load(relaxed); });
    thread->state.store(thread_state, relaxed);
  }
  if (!is_new && libraries == 0) return;
  thread->libraries.store(libraries, relaxed);
  thread->position.store(hash_position(1, innermost), relaxed);
  thread->seen_at_nanoseconds.store(nanoseconds(), relaxed);
}

[[gnu::noinline]] trace::Offset stack_of_python_caller(LibrarySet libraries) {
  static Memo<std::uint64_t, 2048> stacks;
  if (!is_python_running()) return 0;
  OtherThreadMemory memory;
  const char* state = choose_caller(libraries, memory);
  if (!state) return 0;

  // The frames are read first and named afterwards, which leaves the caller less time to move on.
  std::array<CodePosition, 256> positions;
  std::size_t depth = 0;
  for (FrameCursor cursor(state, memory);
       depth < positions.size() && cursor.read(positions[depth]);)
    ++depth;
  std::array<trace::Offset, positions.size()> frames;
  std::uint64_t key = 1;
  for (std::size_t at = 0; at < depth; ++at)
    key = hash_combine(key, frames[at] = caller_frame_at(positions[at], memory).frame);
  return static_cast<trace::Offset>(stacks.get_or_compute(key, [&]() -> std::uint64_t {
    trace::Offset stack = depth == positions.size() ? intern(trace::Call{0, 0}) : 0;
    while (depth > 0) {
      if (const trace::Offset frame = frames[--depth]) stack = intern(trace::Call{stack, frame});
    }
    return stack != 0 ? intern(trace::Call{stack, trace::thread_pool_boundary}) : 0;
  }));
}

void forget_python_callers() {
  for (PythonThread& thread : python_threads) {
    thread.state = nullptr;
    thread.libraries = 0;
    thread.seen_at_nanoseconds = 0;
  }
}

}  // namespace hiwater::inject
