#pragma once

// Operations on directory trees. Symbolic links are never followed.

#include <sys/stat.h>

#include <functional>
#include <string>

namespace hiwater {

/// Calls `visit` with the full path of every regular file below `folder`. Skips `.git`.
void walk_tree(const std::string& folder,
               const std::function<void(const std::string&, const struct stat&)>& visit);

/// Removes a file, or a folder recursively, even if it is read-only. Errors are ignored.
void remove_tree(const std::string& path);

/// Copies a regular file with its mode, or a symbolic link. Creates missing parent folders, and
/// throws if `to` exists.
void copy_file(const std::string& from, const std::string& to);

/// Resolves "." and ".." lexically, without accessing the file system.
std::string normal_path(const std::string& path);

}  // namespace hiwater
