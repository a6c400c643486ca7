#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/descriptor.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// What `errno` says now.
std::string system_message();

/// The whole file, unless it is longer than `most_bytes`.
Reading<std::string> read_file(const std::string& path, std::size_t most_bytes = 64U << 20U);

/// The names in a folder, sorted. Empty when it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

/// The names in a folder that are `prefix` and a number, as those numbers, sorted.
std::vector<int> list_numbered(const std::string& path, std::string_view prefix = {});

bool path_exists(const std::string& path);

/// What follows the last slash.
inline std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// With links resolved. A path that does not exist stays as it is.
std::string absolute_path(const std::string& path);

/// What a symbolic link holds, or nothing.
std::string read_link(const std::string& path);

/// A small kernel file that is read over and over. Keeping it open saves the path lookup, and
/// under /proc ties it to one process, whatever becomes of the pid.
class KernelFile {
 public:
  explicit KernelFile(std::string path) : path_(std::move(path)) {}

  /// Valid until this thread next reads any `KernelFile`.
  std::optional<std::string_view> read();

 private:
  std::string path_;
  Descriptor kept_;
};

}  // namespace hiwater
