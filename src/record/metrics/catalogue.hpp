#pragma once

// The properties of the built-in metrics, listed in metrics.def. The core, Python and the HTML
// report all read them.

#include <span>
#include <string>
#include <string_view>

#include "base/text/units.hpp"

namespace hiwater {

namespace metric {
#define HIWATER_METRIC(name, ...) constexpr const char* name = #name;
#include "record/metrics/metrics.def"
#undef HIWATER_METRIC
}  // namespace metric

enum class Direction { lower, higher, neither };

/// Which value of several runs is compared with a limit.
enum class Pooling { median, worst };

/// Where a limit may be set: on commands and tests, or on tests alone.
enum class Limits { nowhere, in_tests, anywhere };

/// The kernel counts resident pages in batches, and maps 64 KiB of a file around each fault.
constexpr double resident_jitter_bytes = 128 * kib;

/// One row of the catalogue. The defaults depend only on the unit, and also apply to metrics that a
/// user or another tool defines.
struct MetricTraits {
  std::string_view name;
  std::string_view label;
  std::string_view unit;

  /// Which direction is an improvement. A metric with `neither` gets no verdict.
  Direction better =
      unit == unit::percent || unit == unit::hertz || unit == unit::celsius || unit == unit::watts
          ? Direction::neither
          : Direction::lower;
  /// One run is enough to run out of memory, whereas one slow run is noise.
  Pooling pooling = unit == unit::bytes ? Pooling::worst : Pooling::median;

  /// The relative standard deviation between processes, assumed when none was measured. For a time
  /// it covers code layout and placement. Both values are chosen, not fitted.
  double noise = unit == unit::bytes ? 0.0025 : 0.04;
  /// Like `noise`, for the median of several processes. Only the machine's varying speed remains.
  double noise_of_many_processes = unit == unit::bytes ? 0.0025 : 0.01;
  /// Additional absolute noise of one process, in the metric's unit.
  double jitter = 0;
  /// A difference up to this size is ignored whatever its ratio, since memory comes in pages.
  double min_change = unit == unit::bytes ? 16 * kib : 0;

  Limits limits = Limits::nowhere;
  bool is_paired = false;  ///< Whether paired runs, as in `versus`, compare this metric.

  std::string_view column;        ///< Its heading in a table of results, if it has a column.
  int chart = 0;                  ///< Its position among a case's charts, from 1, if always shown.
  bool is_named_by_unit = false;  ///< "1.2 GHz" needs no label.
};

std::span<const MetricTraits> metric_catalogue();

/// Null for a name that the catalogue lacks.
const MetricTraits* find_traits(std::string_view name);

/// The catalogue's row, or the defaults if no row has that name and unit. The defaults hold views
/// into the arguments, which must outlive them.
MetricTraits traits_of(std::string_view name, std::string_view unit);

/// The display name of any metric, such as "host peak".
std::string metric_label(std::string_view name);

}  // namespace hiwater
