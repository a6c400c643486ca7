#pragma once

// What a metric is. The rows are in metrics.def; the core, Python and the page all read them.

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

/// Which of several runs speaks for them all against a limit.
enum class Pooling { median, worst };

/// Where a limit may be set: on commands and tests, or on tests alone.
enum class Limits { nowhere, in_tests, anywhere };

/// The kernel counts resident pages in batches, and maps 64 KiB of a file around each fault.
constexpr double resident_jitter_bytes = 128 * kib;

/// One row of the catalogue. The defaults follow from the unit, and are all that we know of a
/// metric that a user or another tool has named.
struct MetricTraits {
  std::string_view name;
  std::string_view label;
  std::string_view unit;

  /// A metric is judged unless this is `neither`.
  Direction better =
      unit == unit::percent || unit == unit::hertz || unit == unit::celsius || unit == unit::watts
          ? Direction::neither
          : Direction::lower;
  /// One run is enough to run out of memory, whereas one slow run is noise.
  Pooling pooling = unit == unit::bytes ? Pooling::worst : Pooling::median;

  /// The relative standard deviation between processes to assume where none was measured. For a
  /// time it stands for code layout and placement. Both figures are chosen, not fitted.
  double noise = unit == unit::bytes ? 0.0025 : 0.04;
  /// The same for the median of several processes, which leaves the machine's drift.
  double noise_of_many = unit == unit::bytes ? 0.0025 : 0.01;
  /// What one process may be off by besides, in the unit.
  double jitter = 0;
  /// A difference up to this size is no change, whatever its ratio: memory comes in pages.
  double least_change = unit == unit::bytes ? 16 * kib : 0;

  Limits limits = Limits::nowhere;
  bool is_paired = false;  ///< Commands that run in turns are compared by it.

  std::string_view column;     ///< Its heading in a table of results, if it has a column.
  int chart = 0;               ///< Its place among a case's charts, from 1, if it is always shown.
  bool unit_names_it = false;  ///< "1.2 GHz" needs no label.
};

std::span<const MetricTraits> metric_catalogue();

/// Null for a name that the catalogue lacks.
const MetricTraits* find_traits(std::string_view name);

/// The catalogue's row, or the defaults if it has no such metric in that unit. Those refer to the
/// arguments.
MetricTraits traits_of(std::string_view name, std::string_view unit);

/// "host peak", for any metric.
std::string metric_label(std::string_view name);

}  // namespace hiwater
