#pragma once

#include "judge/prediction.hpp"

namespace hiwater {

/// A series is *quiet* if its noise is so small that any large jump was caused by the code, and
/// must not widen the interval. Models such a series as plateaus. Nothing if the series is not
/// quiet.
std::optional<SeriesModel> fit_quiet_series_model(const stats::Row& row, double newest,
                                                  const SeriesTraits& traits);

}  // namespace hiwater
