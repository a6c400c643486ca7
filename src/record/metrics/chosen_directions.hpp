#pragma once

#include <string>
#include <vector>

#include "record/history/series.hpp"

namespace hiwater {

/// The user's settings for whether higher or lower is better. They override stored and inferred
/// directions.
class ChosenDirections {
 public:
  enum class Origin : std::uint8_t { project, this_call };

  /// Parses METRIC=higher|lower|ignore. Later settings win. Error messages start with `where`.
  void add(std::string_view setting, const std::string& where, Origin origin);

  void apply_to(Subject& subject);
  void apply_to(History& history);

  /// The patterns from `this_call` that have matched nothing so far. Project-wide patterns are not
  /// reported, since they may be meant for other results.
  std::vector<std::string> unmatched() const;

 private:
  struct Choice {
    std::string name;
    Direction better;
    bool is_unmatched;
  };

  std::vector<Choice> choices_;
};

}  // namespace hiwater
