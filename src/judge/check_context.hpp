#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "judge/verdict.hpp"

namespace hiwater {

/// What `check` knows of the newest results, beside their figures.
struct CheckContext {
  double threshold = default_threshold;
  bool is_on_base_branch = true;
  std::set<std::string> accepted;  ///< The commits whose figures the user has declared as intended.
  std::map<std::string, double> seconds_of_load;  ///< By the key of a subject.

  void note_load_during(const Record& newest);

  /// How much of the newest figure may be the doing of other work on the machine.
  double allowance_for_load(const Subject& subject) const;
};

/// The latest state of the machine that the user has accepted.
std::optional<std::size_t> accepted_state_of(const MachineHistory& machine,
                                             const CheckContext& context);

}  // namespace hiwater
