#pragma once

#include "record/result.hpp"
#include "trace/host/line_series.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Gives a result its profile of the lines that keep growing. With `suppressed`, it gets
/// `host_leaked` too.
void add_growth(Result& result, const HostObservations& seen, NamedHolders& names,
                const std::optional<Suppressions>& suppressed);

}  // namespace hiwater
