#pragma once

#include <optional>

namespace hiwater {

/// The total time since boot during which some task was waiting for a core, averaged over the busy
/// cores. It comes from the kernel's pressure stall information (PSI). Empty if the kernel has no
/// PSI.
std::optional<double> seconds_of_cpu_pressure();

}  // namespace hiwater
