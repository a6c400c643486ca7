#pragma once

// The frame tree: one file in which all traced processes keep their call stacks. Like the other
// files that they share with hiwater it is mapped, so it survives any crash. It lives for one
// command and both sides come from one build, so it needs no version.

#include <array>
#include <atomic>
#include <cstdint>

namespace hiwater::trace {

/// From the start of a file. 0 is none.
using Offset = std::uint32_t;

constexpr const char* stacks_file = "stacks";
constexpr std::size_t most_stacks_bytes = std::size_t{512} << 20U;

/// The name of the host's library when it is loaded into a process that is already running.
constexpr const char* attached_library = "libhiwater_attached.so";

/// Each distinct content is in the file once, behind one of these, so its offset is its identity.
struct Entry {
  Offset next;  ///< In the same bucket.
  std::uint32_t size;
  std::int64_t cpu_nanoseconds;  ///< For a stack: its samples so far, added atomically.
};

struct Frame {
  std::uint64_t address;  ///< Within the module; for Python, the line.
  Offset path;            ///< The text of the module's path, or of the Python file's.
  Offset python_function;
};

/// A stack is its innermost call.
struct Call {
  Offset caller;
  Offset frame;  ///< 0 stands for frames that are missing.
};

struct StacksHeader {
  std::atomic<Offset> used;
  std::atomic<Offset> claimed;  ///< What the disk has room for.
  std::atomic<bool> has_unknown_python;
  alignas(8) std::array<std::atomic<Offset>, 1U << 16U> buckets;
};

}  // namespace hiwater::trace
