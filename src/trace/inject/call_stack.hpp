#pragma once

#include <array>

#include <cstdint>

namespace hiwater::inject {

/// Its texts stay valid while the frame runs.
struct PythonFrame {
  const char* file;
  const char* function;
  int line;
};

constexpr std::size_t most_native_frames = 64;

struct CallStack {
  std::array<void*, most_native_frames> addresses;
  int depth;
  std::array<PythonFrame, 24> python;
  int python_depth;
  std::uint64_t hash;  ///< Never 0.
};

/// Takes the loader's lock, so ours must not be held.
void capture(CallStack& stack);

/// Whether this thread is inside `exit`, running the program's exit handlers.
bool is_exiting();

struct CodePlace {
  const char* module;  ///< The loader's name, valid while the frame runs. Empty for the program.
  std::uint64_t bias;  ///< From an address in its file to one in memory.
};

using CodePlaces = std::array<CodePlace, most_native_frames>;

/// Done when a stack is first seen, since the module may be unloaded later. Takes the loader's
/// lock.
CodePlaces locate(const CallStack& stack);

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 29U;
}

std::uint64_t hash_of(const char* text, std::uint64_t hash = 1);

/// Returns how many frames there are: none, unless this is a Python thread that can safely be
/// asked.
int capture_python(PythonFrame* frames, int room);

}  // namespace hiwater::inject
