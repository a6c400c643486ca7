#include "ops/devices/devices.hpp"

namespace hiwater {

Inventory list_devices() { return devices(); }

}  // namespace hiwater
