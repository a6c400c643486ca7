#pragma once

#include <link.h>

#include "protocol/gpu_layout.hpp"

namespace hiwater::inject {

/// A process can hold only one CUPTI, so a copy that the program has loaded is preferred. Next come
/// those that pip has installed beside the program's own packages, and then hiwater's candidates. A
/// release that is newer than the driver is skipped. Null if none loads.
const link_map* load_cupti(const trace::Header& header);

/// The argument for `pip install` that gives a CUPTI which this driver can use.
const char* cupti_package_for_driver();

}  // namespace hiwater::inject
