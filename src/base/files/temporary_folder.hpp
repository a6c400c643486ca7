#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// A folder that the destructor removes recursively. If hiwater is killed, the folder is removed
/// when a later `TemporaryFolder` is created in the same parent.
class TemporaryFolder {
 public:
  using ParentFilter = std::function<bool(const std::string& absolute_path)>;

  /// Uses the first of TMPDIR, /tmp, /var/tmp and /dev/shm that is writable and `is_suitable`. If
  /// there is none, throws an `Error` with `remedy` as its advice.
  explicit TemporaryFolder(const ParentFilter& is_suitable = {},
                           const char* remedy = "set TMPDIR to a writable folder");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove(); }

  void remove() const;

  /// Makes `remove` keep the files with this suffix. They stay while any process has the folder in
  /// its environment or memory map.
  void keep_files(std::string suffix) { kept_suffix_ = std::move(suffix); }

  const std::string& path() const { return path_; }
  std::string path_of(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
  std::string kept_suffix_;
  Descriptor lock_;
};

}  // namespace hiwater
