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
  /// `kept_text` is the file's content, if that was read while the command ran.
  void add_python_file(const std::string& path, trace::FileVersion version,
                       const std::function<std::optional<std::string>()>& kept_text);

  /// For a source file of a binary. It is trusted if it has not changed since `built_nanoseconds`.
  void add_compiled_file(const std::string& path, std::int64_t built_nanoseconds);

  /// For a file that the caller knows to be the right version.
  void add_current_file(const std::string& path) { add_compiled_file(path, INT64_MAX); }

  /// Empty if the line cannot be read, or its file was not added.
  std::string text_at(const StackFrame& frame);

 private:
  struct File {
    trace::FileVersion version;
    std::optional<std::string> text;
  };
  /// A frame does not say which version it is of, so a path with two versions has no text.
  bool add_version(const std::string& path, trace::FileVersion version);

  std::map<std::string, File> files_;
};

}  // namespace hiwater
