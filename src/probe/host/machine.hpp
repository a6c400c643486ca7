#pragma once

#include "record/record.hpp"

namespace hiwater {

/// Describes this machine, except for its GPUs. HIWATER_MACHINE overrides the host name, for CI
/// runners whose name changes with every job.
Machine describe_host();

}  // namespace hiwater
