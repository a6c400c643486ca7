#pragma once

#include "record/result.hpp"
#include "trace/host/observations.hpp"
#include "trace/lines/row_builder.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Adds the profile of the lines whose host memory keeps growing to a result. Given `suppressions`,
/// also adds `host_leaked`.
void add_growth(Result& result, const HostObservations& observations, const Shares& at_peak,
                RowBuilder& row_builder, const std::optional<Suppressions>& suppressions);

}  // namespace hiwater
