#pragma once

// Chooses a stack's site: the one frame, ideally a line of the user's code, that names its row.

#include <optional>

#include "trace/symbols/frame_origin.hpp"

namespace hiwater {

/// PyTorch runs a GPU's backward pass in its own threads, which have no Python frames.
/// `mark_backward_pass` gives such a stack an outermost frame of this name, which becomes its site.
constexpr const char* backward_pass = "the backward pass";
void mark_backward_pass(Stack& stack);

/// A description for a site that has no source line, such as "MmBackward0". Usually empty.
std::string describe_site(const StackFrame& site, const Stack& stack, bool has_unknown_python);

/// How well a frame names a stack, from the worst to the best.
enum class FrameCategory {
  none,
  runtime,  ///< libc, the C++ or Rust standard library, or the Python interpreter.
  helper,   ///< Generated code, or a wrapper of `malloc`.
  unnamed,  ///< Native code with no symbol.
  library,  ///< Installed native code, or Python's frozen modules and launcher scripts.
  python_library,
  launched,      ///< The installed Python package in which the stack starts, as with `python -m`.
  command_line,  ///< Python code from `-c` or stdin.
  symbol_only,   ///< The user's native code, with no line numbers.
  synthetic,     ///< Added by hiwater: `backward_pass`.
  own            ///< The user's code, with a line number.
};
FrameCategory category_of(const StackFrame& frame, const OwnCodePatterns& patterns);

/// The index of the site: the innermost frame of the best category. Empty if no frame qualifies.
std::optional<std::size_t> site_in(const Stack& stack, const OwnCodePatterns& patterns = {});

}  // namespace hiwater
