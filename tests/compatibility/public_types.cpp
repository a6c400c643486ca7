// Built against a release's headers and against today's, for abidiff to compare. Programs hold
// these types by value or reach into them from inline code, so their layouts are part of the ABI.

#include <hiwater/bench.hpp>
#include <hiwater/hiwater.hpp>

namespace hiwater {

// By value, so that the compiler describes each in full.
// NOLINTBEGIN(performance-unnecessary-value-param)
void uses(Unavailable, Reading<double>, Error, Measurement, Measured<int>, ScopeOptions, Scope,
          Inventory, Device, DeviceProcess, LeakOptions, LeakReport, DeviceGrowth, LeakCheck,
          Stream, Better, detail::Loop, State, AxisValue, Case) {}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace hiwater
