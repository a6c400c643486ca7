#pragma once

#include <array>
#include <climits>
#include <cstdint>

namespace hiwater::inject {

/// Its texts stay valid while the frame runs.
struct PythonFrame {
  const char* file;
  const char* function;
  int line;
};

struct CallStack {
  std::array<void*, 64> addresses;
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
  std::array<char, PATH_MAX> module;
  std::uint64_t address;  ///< Within the module.
};

/// Done when a stack is first seen, since the module may be unloaded later. Takes the loader's
/// lock.
void locate(const void* address, CodePlace& place);

std::uint64_t hash_of(const char* text, std::uint64_t hash = 1);

/// Returns how many frames there are: none, unless this is a Python thread that can safely be
/// asked.
int capture_python(PythonFrame* frames, int room);

}  // namespace hiwater::inject
