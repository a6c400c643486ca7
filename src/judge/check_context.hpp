#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "judge/verdict.hpp"

namespace hiwater {

/// The inputs of `check` other than the measured figures.
struct CheckContext {
  double threshold = default_threshold;  ///< The smallest relative change that counts: 0.02 is 2%.
  /// False for a pull request or a dirty checkout, which is not blamed for regressions of its base.
  bool is_on_base_branch = true;
  std::set<std::string> accepted;  ///< Hashes of the commits accepted with `check --accept`.
  std::map<std::string, double> load_allowance_seconds;  ///< By `Subject::key()`.

  /// Fills `load_allowance_seconds` for each command in `newest` that had to wait for a core.
  void add_load_allowances(const Record& newest);

  /// How many seconds of the newest figure may be due to other load on the machine.
  double allowance_for_load(const Subject& subject) const;
};

/// The index in `machine.states` of the latest clean commit accepted with `check --accept`.
std::optional<std::size_t> accepted_state_of(const MachineHistory& machine,
                                             const CheckContext& context);

}  // namespace hiwater
