#pragma once

// Change-point detection: finds the lasting steps and gradual drifts in a history's series.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/suite.hpp"
#include "judge/verdict.hpp"
#include "record/history/series.hpp"
#include "stats/segmentation.hpp"

namespace hiwater {

constexpr double default_change_threshold = 0.01;
constexpr std::size_t min_states_for_change = 2 * stats::min_segment_points;

/// A lasting step or a drift in one series. The `History` must outlive it.
struct Change {
  const MachineHistory* machine = nullptr;
  const MetricSeries* series = nullptr;
  std::size_t last_before = 0;  ///< This and `first_after` index `machine->states`.
  std::size_t first_after = 0;
  double before = 0;
  double after = 0;
  double low = 0;  ///< The 95% interval of `after`, given `before`.
  double high = 0;
  bool suite_wide = false;  ///< Most series of this metric moved together.
  bool is_drift = false;    ///< A gradual change from `last_before` to `first_after`.
  std::string cause;        ///< A simultaneous change of GPU driver or clock rate, if any.

  bool is_worse() const { return (after > before) != series->subject.higher_is_better(); }
  Outcome outcome() const {
    return cause.empty() ? outcome_of_difference(series->subject, after > before) : Outcome::unsure;
  }
  std::optional<double> ratio(double level) const {
    return before > 0 ? std::optional(level / before) : std::nullopt;
  }
};

/// Appends the steps and drifts of one member of the suite.
void add_changes(std::vector<Change>& changes, const MachineHistory& machine, const Suite& suite,
                 const SuiteMember& member, double threshold);

/// The worst first.
std::vector<Change> find_changes(const History& history, double threshold);

/// The hashes before and after a change.
using CommitRange = std::pair<std::string, std::string>;
using CommitSubjects = std::map<CommitRange, std::vector<std::string>>;

inline CommitRange range_of(const Change& change) {
  return {change.machine->states[change.last_before].hash(),
          change.machine->states[change.first_after].hash()};
}

/// The changes of one suite-wide step or drift, or else a single change.
using Event = std::vector<const Change*>;

/// Groups the changes into events, ordered by each event's first change.
std::vector<Event> events_of(const std::vector<Change>& changes);

}  // namespace hiwater
