#pragma once

#include "hiwater/devices.hpp"

namespace hiwater {

/// Every GPU of every vendor. A driver that does not answer counts as missing.
Inventory list_devices();

}  // namespace hiwater
