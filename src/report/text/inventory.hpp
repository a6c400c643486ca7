#pragma once

#include <string>

#include "base/json_writer.hpp"
#include "hiwater/devices.hpp"
#include "term/terminal.hpp"

namespace hiwater {

std::string summary_of(const Inventory& inventory, const Terminal& terminal);
std::string to_json(const Inventory& inventory);

/// The members of a device's JSON object.
void write_device(json::Writer& out, const Device& device);

}  // namespace hiwater
