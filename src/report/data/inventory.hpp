#pragma once

#include <string>

#include "base/json/writer.hpp"
#include "hiwater/devices.hpp"
#include "record/devices/verification.hpp"

namespace hiwater {

std::string to_json(const Inventory& inventory);

/// The members of a device's JSON object.
void write_device(json::Writer& out, const Device& device);

std::string to_json(const Verification& verification);

}  // namespace hiwater
