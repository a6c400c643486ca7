#pragma once

// Records which files the running code came from, as `trace::CodeFile` entries of the frame tree.

#include <link.h>

#include <array>
#include <string_view>

#include "inject/core/frame_tree.hpp"

namespace hiwater::inject {

/// A path that ends in a null character.
using PathBuffer = std::array<char, max_text_bytes>;

/// The module's absolute path. Call it early, since the program may change its working directory.
void find_module_path(const link_map& module, PathBuffer& path);

/// Whether the file belongs to the system or to a package, and not to the user's project.
bool is_installed(std::string_view path);

/// For a process that began before it loaded this library. The time is on CLOCK_REALTIME.
void set_process_start(std::int64_t nanoseconds);

trace::Offset intern_module_file(const link_map& module, const PathBuffer& path);

/// `path` is a code object's `co_filename`. It is overwritten.
trace::Offset intern_python_file(PathBuffer& path);

/// The file in which a JIT compiler may name this process's generated code, now or as it exits.
trace::Offset intern_perf_map();

}  // namespace hiwater::inject
