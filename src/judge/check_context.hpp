#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "judge/verdict.hpp"

namespace hiwater {

/// The inputs of `check` other than the measured figures.
struct CheckContext {
  double threshold = default_threshold;
  bool is_on_base_branch = true;
  std::set<std::string> accepted;  ///< Hashes of the commits accepted with `check --accept`.
  std::map<std::string, double> load_allowance_seconds;  ///< By `Subject::key()`.

  void note_load_during(const Record& newest);

  /// How many seconds of the newest figure may be due to other load on the machine.
  double allowance_for_load(const Subject& subject) const;
};

/// The index of the machine's latest state that the user has accepted.
std::optional<std::size_t> accepted_state_of(const MachineHistory& machine,
                                             const CheckContext& context);

}  // namespace hiwater
