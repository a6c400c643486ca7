#pragma once

// Whole folders. No link is followed.

#include <sys/stat.h>

#include <functional>
#include <string>

namespace hiwater {

/// Visits every regular file below a folder, with its whole path. It leaves out git's own.
void walk_tree(const std::string& folder,
               const std::function<void(const std::string&, const struct stat&)>& visit);

/// A file, or a folder with all that is in it, read-only or not.
void remove_tree(const std::string& path);

/// A regular file with its mode, or a link. It makes the folders that it needs, and overwrites
/// nothing.
void copy_file(const std::string& from, const std::string& to);

/// With no "." or "..", by its text alone.
std::string normal_path(const std::string& path);

}  // namespace hiwater
