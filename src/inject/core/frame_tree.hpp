#pragma once

// Adds to the file of protocol/stack_layout.hpp, with no lock. Each function gives the offset of
// its content, whichever process put it there, or 0 if there is no room.

#include <string_view>

#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

constexpr std::size_t longest_text = 1024;

/// Null if the file cannot be reached.
trace::StacksHeader* frame_tree();

trace::Offset intern(std::string_view text);
trace::Offset intern(const trace::Frame& frame);
trace::Offset intern(const trace::Call& call);

void charge_cpu_time(trace::Offset stack, std::int64_t nanoseconds);

}  // namespace hiwater::inject
