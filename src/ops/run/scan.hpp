#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/fit_search.hpp"

namespace hiwater {

/// A parameter to vary: "n=8,16,32", "n=1..64", or with a step, "n=8..64:8".
class Scan {
 public:
  /// Throws unless `command` contains the parameter's placeholder, such as "{n}".
  Scan(const std::string& typed, const std::vector<std::string>& command);

  const std::string& name() const { return name_; }

  /// Throws if a range has too many values to run them all.
  std::vector<std::string> values() const;

  /// The values for `fit` to search. Throws unless they are whole numbers.
  FitSearch::Choices choices() const;

  std::vector<std::string> filled_in(std::vector<std::string> command,
                                     const std::string& value) const;

 private:
  std::string name_;
  std::vector<std::string> listed_;
  std::optional<FitSearch::Choices> range_;
};

}  // namespace hiwater
