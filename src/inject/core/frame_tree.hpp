#pragma once

// Adds to the frame tree (protocol/stack_layout.hpp) without a lock. `intern` returns the offset of
// its argument, whichever process stored it first, or 0 if the file has no room.

#include <string_view>

#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

constexpr std::size_t max_text_bytes = 1024;

/// Null if the file cannot be mapped.
trace::StacksHeader* frame_tree();

trace::Offset intern(std::string_view text);
trace::Offset intern(const trace::CodeFile& file);
trace::Offset intern(const trace::Frame& frame);
trace::Offset intern(const trace::Call& call);

}  // namespace hiwater::inject
