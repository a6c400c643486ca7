#pragma once

#include <array>
#include <map>
#include <optional>

#include "base/text/diff.hpp"
#include "judge/causes/source_tree.hpp"
#include "record/profiles/profile.hpp"

namespace hiwater {

/// The code of two sides: the base, and then the new one.
struct CodeChange {
  std::array<SourceTree, 2> trees;
  std::optional<Diff> diff;
};

struct AlignedRow {
  std::string line;  ///< Equal for rows of one line, on either side.
  Stack stack;
  std::size_t site = 0;  ///< The innermost frame of the repository's, or else the row's own site.
  std::string source;
  bool is_in_tree = false;
};

/// Puts the rows of both sides in the new side's terms.
class Alignment {
 public:
  /// Where there is no diff, the profiles show which lines have the same text.
  Alignment(const CodeChange& change, const Profile& base, const Profile& candidate);

  AlignedRow of(std::size_t side, const Profile& profile, const Profile::Row& row);

 private:
  using Place = std::pair<std::string, int>;
  struct Known {
    SourcePlace place;
    bool is_in_tree = false;
    bool is_removed = false;
  };

  const Known& look_up(std::size_t side, const StackFrame& frame);
  void match_by_text(const Profile& base, const Profile& candidate);

  const CodeChange& change_;
  std::array<std::map<Place, Known>, 2> known_;
};

/// Equal for frames of one line; or of one function, where they have none.
std::string line_key(const StackFrame& frame);

}  // namespace hiwater
