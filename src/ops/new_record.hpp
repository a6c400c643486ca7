#pragma once

#include "ops/feedback.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// A record with no results yet, stamped with the time, this machine and the checked-out commit.
Record new_record(const Gpus& gpus, const Feedback& feedback = {});

Machine describe_machine(const Gpus& gpus);

}  // namespace hiwater
