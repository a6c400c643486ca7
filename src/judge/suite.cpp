#include "judge/suite.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <optional>

namespace hiwater {
namespace {

using stats::Row;
using stats::Segment;

SuiteMember member_for(const MetricSeries& series, std::size_t states) {
  std::vector<double> values;
  values.reserve(series.points.size());
  for (const SeriesPoint& point : series.points) values.push_back(point.value);
  SuiteMember member{&series, LogScale(values), Row(states, stats::absent)};
  for (const SeriesPoint& point : series.points) {
    // A lower bound is no base for what follows, but as the newest point it may prove a rise.
    if (!point.bounds.is_lower || point.state + 1 == states)
      member.measured[point.state] = member.scale.to(point.value);
  }
  member.against_suite = member.against_neighbours = member.measured;
  return member;
}

std::vector<std::size_t> states_in(const Row& row) {
  std::vector<std::size_t> states;
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (stats::is_present(row[at])) states.push_back(at);
  }
  return states;
}

void subtract_step(Row& row, std::size_t state, double size) {
  for (std::size_t at = state; at < row.size(); ++at) row[at] -= size;
}

bool most_moved(const std::vector<Row>& rows, const Segment& before, const Segment& after) {
  std::size_t present = 0;
  double moved = 0;
  for (const Row& row : rows) {
    const std::vector<double> points_before = points_within(row, before.begin, before.end);
    const std::vector<double> points_after = points_within(row, after.begin, after.end);
    if (points_before.empty() || points_after.empty()) continue;
    ++present;
    const double step = stats::median(points_after) - stats::median(points_before);
    const double common = after.value - before.value;
    // A quarter of the common step is enough, since series differ in sensitivity to the machine.
    if (step / common > 0.25) ++moved;
  }
  return present >= min_suite_size && moved >= suite_wide_fraction * static_cast<double>(present);
}

/// Sets `suite.steps`. A step in only some members can drag the median along. Such a step is
/// removed from the common factor, or it would be subtracted from those members as noise.
void find_common_steps(Suite& suite, const std::vector<Row>& rows, double threshold) {
  const std::vector<Segment> segments = segments_of(suite.common_factor, threshold).segments;
  suite.steps.clear();
  for (std::size_t i = 1; i < segments.size(); ++i) {
    if (most_moved(rows, segments[i - 1], segments[i])) {
      suite.steps.push_back(segments[i].begin);
    } else {
      subtract_step(suite.common_factor, segments[i].begin,
                    segments[i].value - segments[i - 1].value);
    }
  }
}

/// A step in one member that is not suite-wide.
struct MemberStep {
  std::size_t member;
  std::size_t state;
  double size;
  double z_score;

  bool operator==(const MemberStep&) const = default;
};

/// Subtracts the common factor from the members' rows. A member's own steps must stay out of the
/// factor, or they would appear inverted in the other members. Steps and factor are each best
/// estimated once the other is known, so the two estimates alternate.
class CommonFactorRemoval {
 public:
  CommonFactorRemoval(Suite& suite, double threshold) : suite_(suite), threshold_(threshold) {
    for (SuiteMember& member : suite.members) {
      if (stats::present_values(member.measured).size() < 2 * stats::min_segment_points) continue;
      members_.push_back(&member);
      measured_.push_back(member.measured);
    }
  }

  void run() {
    if (members_.size() < min_suite_size) return;
    // Members' steps bias the median by up to 1.6 sigmas. So the clearest steps are removed first,
    // and the rest are then found against a less biased median.
    std::vector<MemberStep> steps;
    std::vector<MemberStep> found;
    std::optional<std::vector<MemberStep>> excluded;
    for (const double min_z : {2.5, 1.5, 0.8}) {
      if (excluded != steps) {
        if (!regress_on_median(measured_without(steps))) return;
        found = own_steps(&SuiteMember::against_suite);
        excluded = steps;
      }
      steps = found;
      std::erase_if(steps, [&](const MemberStep& step) { return step.z_score <= min_z; });
    }
    for (int iteration = 1;
         regress_on_neighbours(measured_without(steps)) && iteration < max_iterations;
         ++iteration) {
      steps = own_steps(&SuiteMember::against_neighbours);
      if (!drop_induced_steps(steps)) return;
    }
  }

 private:
  static constexpr int max_iterations = 4;

  std::vector<Row> measured_without(const std::vector<MemberStep>& steps) const {
    std::vector<Row> rows = measured_;
    for (const MemberStep& step : steps) subtract_step(rows[step.member], step.state, step.size);
    return rows;
  }

  std::vector<MemberStep> own_steps(Row SuiteMember::*row) const {
    std::vector<MemberStep> steps;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      const auto [segments, sigma] = segments_of(members_[member]->*row, threshold_, suite_.steps);
      for (std::size_t i = 1; i < segments.size(); ++i) {
        const double size = segments[i].value - segments[i - 1].value;
        if (!suite_.step_between(segments[i - 1], segments[i]))
          steps.push_back({member, segments[i].begin, size, std::abs(size) / sigma});
      }
    }
    return steps;
  }

  /// Where three or more members step within a few states, the small steps may be artefacts of the
  /// large. Drops those under 60% of the large steps' size. False if there is no such cluster.
  /// Without this, a step in a third of a suite shows in 6% of the other members too.
  static bool drop_induced_steps(std::vector<MemberStep>& steps) {
    constexpr std::size_t window_states = 5;
    std::sort(steps.begin(), steps.end(), [](auto& a, auto& b) { return a.state < b.state; });
    std::vector<MemberStep> kept;
    bool has_cluster = false;
    auto first = steps.begin();
    for (const MemberStep& step : steps) {
      while (first->state + window_states < step.state) ++first;
      std::vector<double> sizes;
      for (auto other = first; other != steps.end() && other->state <= step.state + window_states;
           ++other)
        sizes.push_back(std::abs(other->size));
      has_cluster = has_cluster || sizes.size() >= 3;
      if (std::abs(step.size) >= 0.6 * stats::quantile(sizes, 0.8)) kept.push_back(step);
    }
    steps = std::move(kept);
    return has_cluster;
  }

  /// False if the members have too few states in common.
  bool regress_on_median(const std::vector<Row>& rows) {
    Row common_factor = stats::common_factor(rows);
    if (stats::present_values(common_factor).empty()) return false;
    suite_.common_factor = std::move(common_factor);
    find_common_steps(suite_, measured_, threshold_);
    for (SuiteMember* member : members_)
      member->against_suite = stats::regress_out(member->measured, suite_.common_factor);
    return true;
  }

  /// False if no member has neighbours that correlate with it.
  bool regress_on_neighbours(const std::vector<Row>& rows) {
    const std::vector<Row> predictions = stats::predictions_by_neighbours(rows);
    for (std::size_t i = 0; i < members_.size(); ++i) {
      SuiteMember& member = *members_[i];
      member.against_neighbours = predictions[i].empty()
                                      ? member.against_suite
                                      : stats::regress_out(member.measured, predictions[i]);
    }
    return std::any_of(predictions.begin(), predictions.end(),
                       [](const Row& row) { return !row.empty(); });
  }

  Suite& suite_;
  double threshold_;
  std::vector<SuiteMember*> members_;
  std::vector<Row> measured_;
};

}  // namespace

bool Suite::step_between(const Segment& before, const Segment& after) const {
  const auto step = std::lower_bound(steps.begin(), steps.end(), before.end);
  return step != steps.end() && *step <= after.begin;
}

std::vector<Suite> suites_of(const MachineHistory& machine, double threshold) {
  std::map<std::tuple<std::string, std::string, bool>, Suite> by_metric;
  for (const MetricSeries& series : machine.series) {
    const Subject& subject = series.subject;
    if (!subject.is_judged()) continue;
    SuiteMember member = member_for(series, machine.states.size());
    if (std::any_of(member.measured.begin(), member.measured.end(), stats::is_present))
      by_metric[{subject.metric, subject.unit, subject.higher_is_better()}].members.push_back(
          std::move(member));
  }
  std::vector<Suite> suites;
  suites.reserve(by_metric.size());
  for (auto& [metric, suite] : by_metric) suites.push_back(std::move(suite));
  constexpr std::size_t points_worth_a_thread = 20'000;
  std::vector<std::future<void>> work;
  for (Suite& suite : suites) {
    const bool is_large = suite.members.size() * machine.states.size() >= points_worth_a_thread;
    work.push_back(
        std::async(is_large ? std::launch::async | std::launch::deferred : std::launch::deferred,
                   [&suite, threshold] { CommonFactorRemoval(suite, threshold).run(); }));
  }
  for (std::future<void>& part : work) part.get();
  return suites;
}

stats::Segmentation segments_of(const Row& row, double threshold,
                                const std::vector<std::size_t>& given_breakpoints) {
  const std::vector<std::size_t> states = states_in(row);
  stats::SegmentRules rules{std::log1p(threshold)};
  for (const std::size_t state : given_breakpoints)
    rules.given_breakpoints.push_back(std::lower_bound(states.begin(), states.end(), state) -
                                      states.begin());
  stats::Segmentation found = stats::find_segments(stats::present_values(row), rules);
  for (Segment& segment : found.segments)
    segment = {states[segment.begin], states[segment.end - 1] + 1, segment.value};
  return found;
}

std::vector<stats::Drift> drifts_of(const Row& row, double threshold) {
  // A smaller drift can come from seasonal changes in the machine, or from system updates.
  constexpr double min_drift = 0.05;
  auto drifts =
      stats::find_drifts(stats::present_values(row), std::log1p(std::max(threshold, min_drift)));
  const std::vector<std::size_t> states =
      drifts.empty() ? std::vector<std::size_t>() : states_in(row);
  for (stats::Drift& drift : drifts) {
    drift.begin = states[drift.begin];
    drift.end = states[drift.end];
  }
  return drifts;
}

std::vector<double> points_within(const Row& row, std::size_t begin, std::size_t end) {
  return stats::present_values({row.data() + begin, row.data() + end});
}

}  // namespace hiwater
