#include "trace/symbols/source_lines.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/secrets/redaction.hpp"
#include "base/text/text.hpp"
#include "trace/symbols/kept_files.hpp"

namespace hiwater {

/// Returns whether the path is new.
bool SourceLines::add_version(const std::string& path, trace::FileVersion version) {
  const auto [entry, is_new] = files_.try_emplace(path, File{version});
  if (entry->second.version != version) entry->second = {trace::unknown_version};
  return is_new;
}

void SourceLines::add_python_file(const std::string& path, trace::FileVersion version,
                                  const std::function<std::optional<std::string>()>& kept_text) {
  if (add_version(path, version)) files_[path].text = kept_text();
}

void SourceLines::add_compiled_file(const std::string& path, std::int64_t built_nanoseconds) {
  struct stat file {};
  const bool is_unchanged =
      ::stat(path.c_str(), &file) == 0 && trace::modified_nanoseconds(file) <= built_nanoseconds;
  add_version(path, is_unchanged ? trace::version_from_status(file) : trace::unknown_version);
}

std::string SourceLines::text_at(const StackFrame& frame) {
  constexpr std::size_t max_length = 160;
  const auto entry = files_.find(frame.file);
  if (frame.line <= 0 || entry == files_.end()) return {};
  File& file = entry->second;
  if (!file.text) file.text = read_source_file(frame.file, file.version).value_or("");
  const std::vector<std::string_view> lines = split(*file.text, '\n');
  if (frame.line > std::ssize(lines)) return {};
  // Redacted before truncation, which could leave half of a secret.
  const std::string text = redacted(fmt::to_string(fmt::join(words(lines[frame.line - 1]), " ")));
  std::size_t length = std::min(text.size(), max_length);
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;
  return text.substr(0, length);
}

}  // namespace hiwater
