#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hiwater {

/// The files of a revision, for recognising the repository's own paths in a profile.
class SourceTree {
 public:
  SourceTree() = default;

  /// `root` is the checkout's directory when it ran. Without a root, paths match by suffix.
  explicit SourceTree(const std::vector<std::string>& files, std::string root = {});

  /// The repository's file that `path` names, directly or as a copy installed in site-packages.
  /// With a root, a path outside it names none: it is the same for every revision.
  std::optional<std::string> file_at(const std::string& path) const;

  /// `path` relative to the root if it lies below the root, and otherwise unchanged.
  std::string shortened(const std::string& path) const;

 private:
  std::multimap<std::string, std::string> by_name_;
  std::string root_;
};

}  // namespace hiwater
