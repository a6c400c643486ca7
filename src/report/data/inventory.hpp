#pragma once

// JSON for `hiwater devices`.

#include <string>

#include "base/json/writer.hpp"
#include "hiwater/devices.hpp"
#include "record/devices/verification.hpp"

namespace hiwater {

std::string to_json(const Inventory& inventory);

/// Writes the device's fields into the JSON object that is already open.
void write_device(json::Writer& out, const Device& device);

std::string to_json(const Verification& verification);

}  // namespace hiwater
