#pragma once

// A history as those who judge or draw it see it: a number for each series and state of the code.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text/text.hpp"
#include "record/metrics/direction.hpp"
#include "record/record.hpp"

namespace hiwater {

/// A commit; or, where there is none or the checkout had changes, one round of the cases.
struct CodeState {
  std::optional<Commit> commit;
  std::optional<double> unix_time;
  std::string gpu_driver;

  std::string hash() const { return commit ? commit->hash : ""; }
};

/// Kept small, since a history may have millions.
struct SeriesPoint {
  std::uint32_t state = 0;
  std::uint32_t runs = 0;
  double value = 0;  ///< The median of the runs' samples.
  float lower_quartile = 0;
  float upper_quartile = 0;
  float lowest_run = 0;
  float highest_run = 0;
  float gpu_hertz = 0;  ///< 0 if the result does not say.
  Bounds bounds;
};

/// What is measured, apart from where and when.
struct Subject {
  std::string name;
  Params params;
  std::string metric;
  std::string unit;
  Preference preference;

  MetricTraits traits() const {
    MetricTraits own = traits_of(metric, unit);
    if (name.find(phase_separator) == std::string::npos) return own;
    // A phase may be tiny, and its boundaries fall in the midst of other work.
    if (unit == unit::seconds) own.least_change = 0.001;
    if (own.jitter > 0) own.least_change = 4 * (own.jitter = mib);
    return own;
  }
  /// Whether more of it is worse or better at all. Utilisation and clock rates are neither.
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

/// The rate of the GPU's clock during a result, or 0 if it does not say.
inline double gpu_hertz_of(const Result& result) {
  const Figure& clock = result.figure(metric::gpu_clock);
  return clock.is_known() ? clock.face_value() : 0;
}

struct MetricSeries {
  Subject subject;
  std::string setup;  ///< What sets it apart beside the machine's name: CPU, devices, environment.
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
