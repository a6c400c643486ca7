#pragma once

#include <string>
#include <string_view>

#include "base/files/temporary_folder.hpp"

namespace hiwater {

/// A temporary folder that holds the injected library and the files that it writes. The
/// destructor removes the folder.
class TraceFolder : public TemporaryFolder {
 public:
  TraceFolder();

  /// Leaves the libraries behind for descendants that outlive hiwater, whose loader would otherwise
  /// print an error at each exec. Without the other files, the libraries do nothing.
  void keep_libraries() { keep_files(".so"); }

  /// Adds a file that only this user can write, since its content names files that hiwater parses.
  void add_private_file(std::string_view name, std::string_view bytes) const;

  /// Returns the library's path.
  std::string add_library(std::string_view name, std::string_view bytes) const;
};

/// Explains an errno that an injected library got when it accessed a file in the folder.
std::string describe_trace_file_error(int error);

}  // namespace hiwater
