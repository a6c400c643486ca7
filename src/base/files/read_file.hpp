#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/descriptor.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// The message for the current `errno`.
std::string system_message();

/// The whole file. Unavailable if it is unreadable or longer than `max_bytes`.
Reading<std::string> read_file(const std::string& path, std::size_t max_bytes = 64U << 20U);

/// The names in a folder, sorted. Empty when it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

/// The sorted numbers N of the entries that are named `prefix` + N, such as the pids in /proc.
std::vector<int> list_numbered(const std::string& path, std::string_view prefix = {});

bool path_exists(const std::string& path);

/// The base name: the part after the last slash.
inline std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// Resolves symbolic links, as `realpath` does. A path that does not exist is returned unchanged.
std::string absolute_path(const std::string& path);

/// A symbolic link's target, or an empty string on failure.
std::string read_link(const std::string& path);

/// A small procfs or sysfs file that is read repeatedly. Keeping it open saves the path lookup, and
/// under /proc ties it to one process even if the pid is reused.
class KernelFile {
 public:
  explicit KernelFile(std::string path) : path_(std::move(path)) {}

  /// The contents, in a per-thread buffer: valid until this thread next reads any `KernelFile`.
  std::optional<std::string_view> read();

 private:
  std::string path_;
  Descriptor cached_descriptor_;
};

}  // namespace hiwater
