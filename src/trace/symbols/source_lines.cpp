#include "trace/symbols/source_lines.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/secrets/redaction.hpp"
#include "base/text/text.hpp"
#include "trace/symbols/kept_files.hpp"

namespace hiwater {

/// A frame does not say which version it is of, so a line that ran in two versions has no text.
void SourceLines::add_line(const StackFrame& frame, trace::FileVersion version) {
  trace::FileVersion& known =
      version_by_line_.try_emplace({frame.file, frame.line}, version).first->second;
  if (known != version) known = trace::unknown_version;
}

void SourceLines::add_python_line(const StackFrame& frame, trace::FileVersion version,
                                  const std::function<std::optional<std::string>()>& kept_text) {
  add_line(frame, version);
  if (const auto [entry, is_new] = contents_.try_emplace({frame.file, version}); is_new)
    entry->second = kept_text();
}

void SourceLines::add_compiled_line(const StackFrame& frame, std::int64_t built_nanoseconds) {
  struct stat file {};
  const bool is_unchanged =
      ::stat(frame.file.c_str(), &file) == 0 && in_nanoseconds(file.st_mtim) <= built_nanoseconds;
  add_line(frame, is_unchanged ? trace::version_from_status(file) : trace::unknown_version);
}

std::string SourceLines::text_at(const StackFrame& frame) {
  constexpr std::size_t max_length = 160;
  const auto version = version_by_line_.find({frame.file, frame.line});
  if (frame.line <= 0 || version == version_by_line_.end()) return {};
  std::optional<std::string>& content = contents_[{frame.file, version->second}];
  if (!content) content = read_source_file(frame.file, version->second).value_or("");
  const std::vector<std::string_view> lines = split(*content, '\n');
  if (frame.line > std::ssize(lines)) return {};
  // Redacted before truncation, which could leave half of a secret.
  const std::string text = redacted(fmt::to_string(fmt::join(words(lines[frame.line - 1]), " ")));
  std::size_t length = std::min(text.size(), max_length);
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;
  return text.substr(0, length);
}

}  // namespace hiwater
