#pragma once

// Stacks get their names and text after the command has ended. By then a build may have replaced or
// deleted a program, and the user may have edited a script. So while the command runs, a thread
// opens each of the user's own binaries, and reads each of their Python files, soon after its code
// is first seen.

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/system/ticker.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater {

/// The file's content, if the file is still that version.
std::optional<std::string> read_source_file(const std::string& path, trace::FileVersion version);

/// Files are identified by the offset of their `trace::CodeFile` in the frame tree.
class KeptFiles {
 public:
  explicit KeptFiles(const std::string& trace_folder);

  /// A new descriptor, or none. The caller must still check that it is the version that ran.
  Descriptor open_binary(trace::Offset file) const;
  std::optional<std::string> source_text(trace::Offset file) const;
  std::map<trace::Offset, std::string> source_texts() const;

 private:
  void keep_new_files();
  void keep(trace::Offset file);

  Descriptor frame_tree_;
  std::size_t listed_count_ = 0;
  mutable std::mutex mutex_;  // Guards the two maps.
  std::map<trace::Offset, Descriptor> binaries_;
  std::map<trace::Offset, std::string> sources_;
  Ticker ticker_;  // Last, since its thread uses the others.
};

}  // namespace hiwater
