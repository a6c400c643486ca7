#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// Sees whether any process opens these files, without touching them.
class OpenWatch {
 public:
  explicit OpenWatch(const std::vector<std::string>& paths);

  /// Since the last call. None if the kernel would not watch.
  std::vector<std::string> take_opened() const;

 private:
  Descriptor events_;
  std::map<int, std::string> paths_;
};

}  // namespace hiwater
