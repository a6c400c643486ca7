#pragma once

#include <string>
#include <vector>

#include "record/history/series.hpp"

namespace hiwater {

/// Directions that the user has set, which beat any that is stored or worked out.
class ChosenDirections {
 public:
  enum class Origin : std::uint8_t { project, this_call };

  /// Takes METRIC=higher|lower|ignore. A later one beats an earlier. `where` starts an error.
  void add(std::string_view setting, const std::string& where, Origin origin);

  void apply_to(Subject& subject);
  void apply_to(History& history);

  /// This call's names that have matched nothing so far. The project's may be for other results.
  std::vector<std::string> unmatched() const;

 private:
  struct Choice {
    std::string name;
    Direction better;
    bool awaits_a_match;
  };

  std::vector<Choice> choices_;
};

}  // namespace hiwater
