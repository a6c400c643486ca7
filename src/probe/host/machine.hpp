#pragma once

#include "record/record.hpp"

namespace hiwater {

/// This machine, but for its GPUs. HIWATER_MACHINE replaces the host name, for CI runners that
/// get a new one with every job.
Machine describe_host();

}  // namespace hiwater
