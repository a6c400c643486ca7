#pragma once

#include <map>
#include <optional>
#include <string>

#include "judge/causes/alignment.hpp"
#include "record/result.hpp"

namespace hiwater {

/// If the new side's host peak is in another stage of the program, every line differs between the
/// two peaks. Returns the bytes that the base's larger lines held in the new peak's stage, by
/// `AlignedRow::line`. Nothing if the peak has not moved.
std::optional<std::map<std::string, double>> base_usage_at_new_peak(const Why& base,
                                                                    const Why& candidate,
                                                                    Alignment& alignment);

/// "from load to train", or nothing if no named phase shows that the peak has moved.
std::string describe_peak_move(const Result& base, const Result& candidate, bool is_on_gpu);

}  // namespace hiwater
