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

/// A patch as git prints it, which tells what became of each line.
class Diff {
 public:
  explicit Diff(std::string_view patch);

  /// Where a line of the old side is now, though it was moved or rewritten. Nothing if it is gone.
  std::optional<SourcePlace> carried(const SourcePlace& before) const;

  /// Whether the change wrote this line of the new side. Moving or indenting it does not count.
  bool touches(const SourcePlace& after) const;

  /// By their names on either side.
  std::set<std::string> changed_files() const;

 private:
  struct Line {
    std::string text;  // With no white space.
    int block;         // Shared by lines that are removed and added at one place.
  };
  using Lines = std::map<int, Line>;

  struct File {
    std::string before;
    std::string after;
    Lines removed;
    Lines added;
  };

  /// Returns the last of `lines` that is the hunk's.
  std::size_t read_hunk(const std::vector<std::string_view>& lines, std::size_t header);

  std::optional<SourcePlace> moved_to(const File& file, int line) const;
  std::optional<SourcePlace> rewritten_as(const File& file, int line) const;

  std::vector<File> files_;
  std::set<std::string> removed_texts_;
  int blocks_ = 0;
};

}  // namespace hiwater
