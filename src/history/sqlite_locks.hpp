#pragma once

// SQLite's own locks belong to the process, and closing any descriptor of a file drops them all.
// One copy of SQLite allows for that, but a Python that links its own copy statically has two, and
// ours would drop the other's locks in mid-transaction. So the history is opened through a VFS
// (SQLite's layer for files) whose locks belong to the open file. They are on the same bytes, so
// they exclude every other client. Its descriptors are kept and used again, never closed while the
// file exists.

#include <span>
#include <string>

#include "history/libsqlite.hpp"

namespace hiwater {

/// The name of that VFS. Null if it cannot serve this file, and SQLite's default must.
const char* vfs_with_open_file_locks(const Libsqlite& sqlite, const std::string& path);

/// The first bytes of a regular file, which may be a database that this process has locked.
bool read_header_keeping_locks(const std::string& path, std::span<char> header);

}  // namespace hiwater
