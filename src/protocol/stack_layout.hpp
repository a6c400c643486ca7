#pragma once

// The layout of the frame tree: one file in which all traced processes store their call stacks. It
// is memory-mapped, so it survives any crash. It lives for one command and both sides come from one
// build, so it needs no version.
//
// The file is an append-only, lock-free hash set that interns byte strings. A `StacksHeader` has
// the buckets, and each `Entry` is followed by its content: a text, a `CodeFile`, a `Frame` or a
// `Call`. Equal contents are stored once and never move, so an offset identifies its content in
// every process. A `Call` links a frame to its caller's `Call`, so stacks share their outer parts,
// and a whole stack is the offset of its innermost `Call`.
//
// Example, with made-up offsets: main, load and parse have `Frame` entries at 10, 20 and 30. The
// stacks main > load and main > parse take three `Call` entries:
//   40: {caller 0, frame 10}    50: {caller 40, frame 20}    60: {caller 40, frame 30}
// The two stacks are the offsets 50 and 60.

#include <array>
#include <atomic>
#include <cstdint>

#include "protocol/file_version.hpp"

namespace hiwater::trace {

/// In bytes from the start of a file. 0 means none.
using Offset = std::uint32_t;

constexpr const char* stacks_file = "stacks";
constexpr std::size_t max_stacks_bytes = std::size_t{512} << 20U;

/// The file name of the injected library when it is loaded into a running process.
constexpr const char* attached_library = "libhiwater_attached.so";

/// The header of one interned content, whose `size` bytes follow.
struct Entry {
  Offset next;  ///< In the same bucket.
  std::uint32_t size;
};

/// A file that code was loaded from.
struct CodeFile {
  enum class Kind : std::uint32_t {
    native_module,
    python_source,
    perf_map,  ///< Names the code of a JIT compiler. Its `version` is when the process began.
  };

  FileVersion version;
  Offset path;
  Kind kind;
};

struct Frame {
  std::uint64_t address;   ///< Relative to the module's load address. For Python, the line number.
  Offset file;             ///< A `CodeFile`.
  Offset python_function;  ///< The function's qualified name, or 0 for a native frame.
};

/// A node of the tree. `caller` is 0 for the outermost frame.
struct Call {
  Offset caller;
  Offset frame;  ///< 0 stands for frames that are missing.
};

/// In place of a `Frame`: the calls inside it are a pool thread's, and those outside it are of the
/// thread that it works for.
constexpr Offset thread_pool_boundary = 1;

constexpr std::size_t max_files_to_keep = 512;

/// A runtime whose own frames have names only if it writes a perf map.
enum class JitRuntime : std::uint8_t { none, node, jvm };

struct StacksHeader {
  std::atomic<Offset> used;
  std::atomic<Offset> claimed;           ///< The bytes of the file that have disk space.
  std::atomic<bool> has_unknown_python;  ///< A process ran a CPython whose frames cannot be read.
  std::atomic<JitRuntime> jit_runtime;
  /// The `CodeFile` entries of the user's own code, which may be rebuilt or edited. Ends at a 0.
  std::array<std::atomic<Offset>, max_files_to_keep> files_to_keep;
  alignas(8) std::array<std::atomic<Offset>, 1U << 16U> buckets;
};

}  // namespace hiwater::trace
