#pragma once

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
constexpr std::size_t least_states_for_a_change = 2 * stats::least_segment_points;

/// A lasting step in a series, or a drift. It points into a history.
struct Change {
  const MachineHistory* machine = nullptr;
  const MetricSeries* series = nullptr;
  std::size_t last_before = 0;  ///< States of the machine.
  std::size_t first_after = 0;
  double before = 0;
  double after = 0;
  double low = 0;  ///< The 95% interval of `after`, given `before`.
  double high = 0;
  bool suite_wide = false;
  bool is_drift = false;  ///< It came gradually, from `last_before` to `first_after`.
  std::string cause;      ///< What else changed then, if anything: a driver, a clock rate.

  bool is_worse() const { return (after > before) != series->subject.higher_is_better(); }
  Outcome outcome() const {
    return cause.empty() ? outcome_of_difference(series->subject, after > before) : Outcome::unsure;
  }
  std::optional<double> ratio(double level) const {
    return before > 0 ? std::optional(level / before) : std::nullopt;
  }
};

/// Adds those of one member.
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

/// The changes that the whole suite made at once, or else one change.
using Event = std::vector<const Change*>;

/// In the order of each one's first change.
std::vector<Event> events_of(const std::vector<Change>& changes);

}  // namespace hiwater
