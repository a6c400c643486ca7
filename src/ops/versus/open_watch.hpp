#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// Detects, with inotify, whether any process opens the given files. The files are not modified.
class OpenWatch {
 public:
  explicit OpenWatch(const std::vector<std::string>& paths);

  /// The files opened since the last call. Empty if the kernel refused the watches.
  std::vector<std::string> take_opened() const;

 private:
  Descriptor events_;
  std::map<int, std::string> paths_;
};

}  // namespace hiwater
