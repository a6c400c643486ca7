#pragma once

#include <optional>

namespace hiwater {

/// For how long, since the machine started, some task has been waiting for a core. It is the
/// kernel's pressure stall information, which not every kernel keeps.
std::optional<double> seconds_of_cpu_pressure();

}  // namespace hiwater
