#pragma once

#include "judge/gate.hpp"

namespace hiwater {

namespace exit_status {
constexpr int fine = 0;
constexpr int gate_failed = 1;
constexpr int bad_input = 2;
constexpr int could_not_tell = 3;
constexpr int own_failure = 125;  ///< hiwater failed, not the measured command.
}  // namespace exit_status

inline int exit_status_of(Gate gate) {
  if (gate == Gate::unknown) return exit_status::could_not_tell;
  return gate == Gate::passed ? exit_status::fine : exit_status::gate_failed;
}

}  // namespace hiwater
