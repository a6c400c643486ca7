#include "ops/devices.hpp"

#include "measure/gpu/observer.hpp"
#include "probe/gpu/inventory.hpp"

namespace hiwater {

Inventory list_devices() { return take_inventory(survey_gpus_patiently()); }

}  // namespace hiwater
