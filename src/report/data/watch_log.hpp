#pragma once

// What a program reads of `hiwater watch`.

#include <string>

#include "record/devices/watch_frame.hpp"

namespace hiwater {

/// As `nvidia-smi --query-gpu=timestamp,index,memory.used,utilization.gpu --format=csv` has them.
constexpr const char* device_csv_heading =
    "timestamp, index, memory.used [MiB], utilization.gpu [%]\n";
std::string device_csv_rows(const WatchFrame& frame);

std::string to_json(const WatchFrame& frame);

}  // namespace hiwater
