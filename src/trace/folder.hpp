#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files/temporary_folder.hpp"

namespace hiwater {

/// A temporary folder, with the libraries that are injected and the files that they write. It lives
/// as long as this does.
class TraceFolder {
 public:
  TraceFolder();

  void remove() const { folder_.remove(); }

  /// For descendants that live on, whose loader would complain at each exec. Without the other
  /// files, the libraries do nothing.
  void keep_libraries() { folder_.keep_files(".so"); }

  const std::string& path() const { return folder_.path(); }
  std::string path_of(std::string_view name) const { return folder_.path_of(name); }

  /// A file that only this user's processes can write to: its content names files that we parse.
  void add_private_file(std::string_view name, std::string_view bytes) const;

  /// Returns its path.
  std::string add_library(std::string_view name, std::string_view bytes) const;

  /// "NAME=value" for a command that preloads these, before and after what the user has set.
  static std::vector<std::string> environment_for(const std::vector<std::string>& before,
                                                  const std::vector<std::string>& after);

 private:
  TemporaryFolder folder_;
};

/// The cause behind an errno that an injected library got for one of those files.
std::string why_files_were_out_of_reach(int error);

}  // namespace hiwater
