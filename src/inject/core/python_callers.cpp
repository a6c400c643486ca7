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
  std::atomic<LibrarySet> libraries;  ///< Of its last stack that had any.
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

bool can_be_calling(const char* state, OtherThreadMemory& memory) {
  static Memo<std::uint64_t, 256> verdicts;
  CodePosition innermost{};
  return FrameCursor(state, memory).read(innermost) &&
         verdicts.get_or_compute(hash_position(1, innermost), [&]() -> std::uint64_t {
           return intern_python_frame(innermost, memory) != 0 &&
                  !is_in_standard_library(innermost, memory);
         }) != 0;
}

const char* choose_caller(LibrarySet libraries, OtherThreadMemory& memory) {
  const char* latest = nullptr;
  std::int64_t latest_nanoseconds = 0;
  for (const PythonThread& thread : python_threads) {
    const char* state = thread.state.load(relaxed);
    const std::int64_t seen_at = thread.seen_at_nanoseconds.load(relaxed);
    if ((thread.libraries.load(relaxed) & libraries) == 0 || seen_at <= latest_nanoseconds ||
        !can_be_calling(state, memory))
      continue;
    latest = state;
    latest_nanoseconds = seen_at;
  }
  if (latest) return latest;
  const char* only = nullptr;
  for (const PythonThread& thread : python_threads) {
    const char* state = thread.state.load(relaxed);
    if (!state || state == only || !can_be_calling(state, memory)) continue;
    if (only) return nullptr;
    only = state;
  }
  return only;
}

}  // namespace

void note_python_caller(const char* thread_state, LibrarySet libraries) {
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
  thread->seen_at_nanoseconds.store(nanoseconds(), relaxed);
}

trace::Offset stack_of_python_caller(LibrarySet libraries) {
  static Memo<std::uint64_t, 2048> stacks;
  if (!is_python_running()) return 0;
  OtherThreadMemory memory;
  const char* state = choose_caller(libraries, memory);
  if (!state) return 0;

  std::array<CodePosition, 256> positions;
  std::size_t depth = 0;
  std::uint64_t key = 1;
  for (FrameCursor cursor(state, memory);
       depth < positions.size() && cursor.read(positions[depth]);)
    key = hash_position(key, positions[depth++]);
  return static_cast<trace::Offset>(stacks.get_or_compute(key, [&]() -> std::uint64_t {
    trace::Offset stack = depth == positions.size() ? intern(trace::Call{0, 0}) : 0;
    while (depth > 0) {
      if (const trace::Offset frame = intern_python_frame(positions[--depth], memory))
        stack = intern(trace::Call{stack, frame});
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
