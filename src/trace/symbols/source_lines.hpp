#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "protocol/file_version.hpp"
#include "record/profiles/stack.hpp"

namespace hiwater {

/// Gives the text of source lines, with secrets redacted. A line has text only if its file is known
/// to be the version that ran, as no text is better than another line's.
class SourceLines {
 public:
  /// `kept_text` gives the file's content, if that was read while the command ran.
  void add_python_line(const StackFrame& frame, trace::FileVersion version,
                       const std::function<std::optional<std::string>()>& kept_text);

  /// For a line of a binary. Its file is trusted if it has not changed since `built_nanoseconds`.
  void add_compiled_line(const StackFrame& frame, std::int64_t built_nanoseconds);

  /// For a line whose file the caller knows to be the right version.
  void add_current_line(const StackFrame& frame) { add_compiled_line(frame, INT64_MAX); }

  /// Empty if the line cannot be read, or was not added.
  std::string text_at(const StackFrame& frame);

 private:
  void add_line(const StackFrame& frame, trace::FileVersion version);

  std::map<std::pair<std::string, int>, trace::FileVersion> version_by_line_;
  std::map<std::pair<std::string, trace::FileVersion>, std::optional<std::string>> contents_;
};

}  // namespace hiwater
