#pragma once

#include "base/text/units.hpp"
#include "cli/args/option.hpp"

namespace hiwater {

constexpr QuantityOption tolerance_option{{"tolerance", "SIZE", "a leak up to this size passes"},
                                          unit::bytes};
constexpr TextOption state_option{{"state", "FILE",
                                   "where the start is kept; .hiwater/leaks-start.json by default",
                                   0, output_file(OutputKind::leak_state)}};

}  // namespace hiwater
