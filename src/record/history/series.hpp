#pragma once

// The stored history in the form that verdicts and charts use: one value for each series (a metric
// of a case) and each version of the code.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text/text.hpp"
#include "record/metrics/direction.hpp"
#include "record/record.hpp"

namespace hiwater {

/// One version of the code: a commit or, without a commit or in a dirty checkout, one run of the
/// suite.
struct CodeState {
  std::optional<Commit> commit;
  std::optional<double> unix_time;
  std::string gpu_driver;

  std::string hash() const { return commit ? commit->hash : ""; }
};

/// The value of a series at one `CodeState`. Kept small, since a history may have millions.
struct SeriesPoint {
  std::uint32_t state = 0;  ///< An index into `MachineHistory::states`.
  std::uint32_t runs = 0;
  double value = 0;  ///< The median of the runs' samples.
  float lower_quartile = 0;
  float upper_quartile = 0;
  float lowest_run = 0;
  float highest_run = 0;
  float gpu_hertz = 0;  ///< The GPU clock rate, or 0 if unknown.
  Bounds bounds;
};

/// What a series measures: one metric of one case, regardless of machine and commit.
struct Subject {
  std::string name;
  Params params;
  std::string metric;
  std::string unit;
  Preference preference;

  MetricTraits traits() const {
    MetricTraits adjusted = traits_of(metric, unit);
    if (name.find(phase_separator) == std::string::npos) return adjusted;
    // A phase may be tiny, and other work runs across its boundaries, so allow for more noise.
    if (unit == unit::seconds) adjusted.min_change = 0.001;
    if (adjusted.jitter > 0) adjusted.min_change = 4 * (adjusted.jitter = mib);
    return adjusted;
  }
  /// Whether the metric has a better direction. Utilisation and clock rates have none.
  bool is_judged() const { return preference.better != Direction::neither; }
  bool higher_is_better() const { return preference.better == Direction::higher; }

  std::string title() const { return title_of({name, params}); }
  std::string case_key() const { return hiwater::case_key({name, params}); }
  /// Equal for the same case and metric, in the same unit.
  std::string key() const { return case_key() + Params::key_part(metric) + unit; }
  bool matches(std::string_view pattern) const {
    return contains_pattern(title() + " " + metric, pattern);
  }
};

inline Preference preference_of(const Source& source, const Result& result, const Metric& metric) {
  if (metric.better && !source.has_guessed_directions()) return {*metric.better};
  return preference_for(metric.name, metric.unit, result.name);
}

inline Subject subject_of(const Source& source, const Result& result, const Metric& metric) {
  return {result.name, result.params, metric.name, metric.unit,
          preference_of(source, result, metric)};
}

/// The GPU clock rate during a result, or 0 if unknown.
inline double gpu_hertz_of(const Result& result) {
  const Figure& clock = result.figure(metric::gpu_clock);
  return clock.is_known() ? clock.face_value() : 0;
}

struct MetricSeries {
  Subject subject;
  std::string setup;  ///< The CPU, devices and environment, which tell apart set-ups of one name.
  std::vector<SeriesPoint> points;
};

/// Everything that was measured on one machine, in one environment.
struct MachineHistory {
  Machine machine;
  Params environment;
  std::vector<CodeState> states;  ///< Oldest first.
  std::vector<MetricSeries> series;

  std::string key() const { return setup_key({.machine = machine, .environment = environment}); }
  std::string place() const { return place_of(machine, environment); }
};

using History = std::vector<MachineHistory>;

}  // namespace hiwater
