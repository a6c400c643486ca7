#include "ops/devices.hpp"

namespace hiwater {

Inventory list_devices() { return devices(); }

}  // namespace hiwater
