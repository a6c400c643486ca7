#pragma once

// A SQLite VFS (its file-access layer) that uses open file description (OFD) locks.
//
// SQLite's default POSIX locks belong to the process, and closing any descriptor of the file drops
// them all. One copy of SQLite works around that, but a Python that links SQLite statically brings
// a second copy, whose locks ours would drop in mid-transaction. OFD locks belong to the open file
// instead. They cover the same bytes, so they exclude every other SQLite client. Descriptors are
// pooled and reused, not closed, while the file exists, since closing one would still drop the
// other copy's locks.

#include <span>
#include <string>

#include "history/libsqlite.hpp"

namespace hiwater {

/// Registers the VFS and returns its name. Returns null, for SQLite's default VFS, if the database
/// is in WAL mode or its file system has no OFD locks.
const char* vfs_with_ofd_locks(const Libsqlite& sqlite, const std::string& path);

/// Reads the first bytes of a regular file without dropping any SQLite locks that this process
/// holds on it. Returns false on failure.
bool read_file_header_keeping_locks(const std::string& path, std::span<char> header);

}  // namespace hiwater
