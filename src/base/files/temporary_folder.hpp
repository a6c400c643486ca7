#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// A folder that goes, with all that is in it, when this does. One that a killed hiwater has left
/// is removed when a later one is made beside it.
class TemporaryFolder {
 public:
  using SuitsParent = std::function<bool(const std::string& absolute_path)>;

  /// In the first of TMPDIR and the usual places that suits. If none does, it throws `remedy`.
  explicit TemporaryFolder(const SuitsParent& suits = {},
                           const char* remedy = "set TMPDIR to a writable folder");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove(); }

  void remove() const;

  /// Files with this ending then stay for as long as any process has the folder in its environment.
  void keep_files(std::string ending) { kept_ending_ = std::move(ending); }

  const std::string& path() const { return path_; }
  std::string path_of(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
  std::string kept_ending_;
  Descriptor lock_;
};

}  // namespace hiwater
