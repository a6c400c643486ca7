#pragma once

// The output of `hiwater watch`, for programs: CSV and JSON lines.

#include <string>

#include "record/devices/watch_frame.hpp"

namespace hiwater {

/// The format of `nvidia-smi --query-gpu=timestamp,index,memory.used,utilization.gpu --format=csv`.
constexpr const char* device_csv_heading =
    "timestamp, index, memory.used [MiB], utilization.gpu [%]\n";
std::string device_csv_rows(const WatchFrame& frame);

std::string to_json(const WatchFrame& frame);

}  // namespace hiwater
