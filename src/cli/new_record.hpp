#pragma once

#include <map>
#include <string>

#include "cli/arguments.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// A record with no results yet: now, on this machine, at the commit that is checked out here.
Record new_record(const Gpus& gpus);

/// From `--param K=V`.
std::map<std::string, std::string> params_in(const Arguments& arguments);

}  // namespace hiwater
