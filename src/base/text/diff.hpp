#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

struct SourcePlace {
  std::string file;
  int line = 0;

  bool operator==(const SourcePlace&) const = default;
};

/// A parsed `git diff`, which maps lines of the old version to lines of the new version.
class Diff {
 public:
  explicit Diff(std::string_view patch);

  /// An old line's place in the new version, even if moved or rewritten. Nullopt if deleted.
  std::optional<SourcePlace> mapped_place(const SourcePlace& before) const;

  /// Whether the patch adds or edits this line of the new version. A move or re-indent is no edit.
  bool touches(const SourcePlace& after) const;

  /// Includes both the old and the new name of a renamed file.
  std::set<std::string> changed_files() const;

 private:
  struct Line {
    std::string text;  // With all white space removed.
    int block;         // Identifies a run of adjacent removed and added lines.
  };
  using Lines = std::map<int, Line>;

  struct File {
    std::string before;
    std::string after;
    Lines removed;
    Lines added;
  };

  /// Parses the hunk that starts at `lines[header]`, and returns the index of its last line.
  std::size_t read_hunk(const std::vector<std::string_view>& lines, std::size_t header);

  std::optional<SourcePlace> moved_to(const File& file, int line) const;
  std::optional<SourcePlace> rewritten_as(const File& file, int line) const;

  std::vector<File> files_;
  std::set<std::string> removed_texts_;
  int blocks_ = 0;
};

}  // namespace hiwater
