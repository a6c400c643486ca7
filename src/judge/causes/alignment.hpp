#pragma once

// Matches the source lines of two revisions' profiles, although edits have moved or removed lines.

#include <array>
#include <map>
#include <optional>

#include "base/text/diff.hpp"
#include "judge/causes/source_tree.hpp"
#include "record/profiles/profile.hpp"

namespace hiwater {

/// The source of the two sides. Throughout this folder, side 0 is the base and side 1 the new code.
struct CodeChange {
  std::array<SourceTree, 2> trees;
  std::optional<Diff> diff;
};

struct AlignedRow {
  std::string line;  ///< A key that is equal for rows of the same kind and line, on either side.
  Stack stack;
  std::size_t site = 0;  ///< Index of the innermost repository frame, else the row's site.
  std::string source;    ///< The line's text, if known.
  bool is_in_tree = false;
};

/// Translates the profile rows of both sides to the new side's files and line numbers.
class Alignment {
 public:
  /// Without a diff, lines are matched by the function and source text that the profiles record.
  Alignment(const CodeChange& change, const Profile& base, const Profile& candidate);

  AlignedRow of(std::size_t side, const Profile& profile, const Profile::Row& row);

 private:
  using Place = std::pair<std::string, int>;
  struct AlignedPlace {
    SourcePlace place;
    bool is_in_tree = false;
    bool is_removed = false;
  };

  const AlignedPlace& look_up(std::size_t side, const StackFrame& frame);
  void match_by_text(const Profile& base, const Profile& candidate);

  const CodeChange& change_;
  std::array<std::map<Place, AlignedPlace>, 2> cache_;
};

/// A key that is equal for frames of one line, or of one function if they have no line number.
std::string line_key(const StackFrame& frame);

}  // namespace hiwater
