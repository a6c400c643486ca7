#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/store.hpp"

namespace hiwater {

/// What the user says of imported records, over what their files say.
struct Overrides {
  std::optional<std::string> commit;
  std::optional<std::string> branch;
  std::optional<std::string> machine;
  std::optional<double> unix_time;
  std::optional<std::string> name;
};

/// Applies the overrides, and drops credentials. A commit is looked up in the repository here.
void apply_overrides(std::vector<Record>& records, const Overrides& overrides);

/// Fills in what is still unknown from git and this machine, and readies the records for a store.
std::vector<NewRecord> fill_in(std::vector<Record>& records);

}  // namespace hiwater
