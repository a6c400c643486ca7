#include "judge/causes/moved_peak.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hiwater {
namespace {

/// Memory over time, by line and in total. `peak` is the index of the peak's sample.
struct UsageByLine {
  std::map<std::string, std::vector<double>> by_line;
  std::vector<double> totals;
  std::size_t peak = 0;
};

UsageByLine usage_by_line(const StackedTimeline& timeline, std::size_t side, Alignment& alignment) {
  const std::vector<double>& seconds = timeline.seconds;
  UsageByLine usage{
      {},
      std::vector<double>(seconds.size()),
      std::size_t(std::ranges::find(seconds, timeline.peak_seconds) - seconds.begin())};
  for (const Profile::Row& row : timeline.rows.rows()) {
    if (row.series.size() != seconds.size()) continue;
    const AlignedRow aligned = alignment.of(side, timeline.rows, row);
    std::vector<double> unattributed;
    std::vector<double>& series =
        aligned.stack.empty() ? unattributed : usage.by_line[aligned.line];
    series.resize(seconds.size());
    for (std::size_t at = 0; at < seconds.size(); ++at) {
      series[at] += row.series[at];
      usage.totals[at] += row.series[at];
    }
  }
  return usage;
}

/// Identifies the new peak's stage by a marker line: the last line to grow before the peak, among
/// those with 5% of the peak that the base has too. Returns the base's series for that line.
const std::vector<double>* stage_marker_in_base(const UsageByLine& base,
                                                const UsageByLine& candidate) {
  const std::vector<double>* latest = nullptr;
  std::pair<std::size_t, double> latest_rank;
  for (const auto& [line, series] : candidate.by_line) {
    const double held = series[candidate.peak];
    if (held < candidate.totals[candidate.peak] / 20 || !base.by_line.contains(line)) continue;
    std::size_t since = candidate.peak;
    while (since > 0 && series[since - 1] > held / 2) since -= 1;
    if (latest && std::pair(since, held) < latest_rank) continue;
    latest = &base.by_line.at(line);
    latest_rank = {since, held};
  }
  return latest;
}

}  // namespace

std::optional<std::map<std::string, double>> base_usage_at_new_peak(const Why& base,
                                                                    const Why& candidate,
                                                                    Alignment& alignment) {
  if (!base.timeline || !candidate.timeline) return std::nullopt;
  const UsageByLine before = usage_by_line(*base.timeline, 0, alignment);
  const UsageByLine after = usage_by_line(*candidate.timeline, 1, alignment);
  if (before.peak >= before.totals.size() || after.peak >= after.totals.size()) return std::nullopt;
  const std::vector<double>* marker = stage_marker_in_base(before, after);
  if (!marker) return std::nullopt;
  const double half = *std::ranges::max_element(*marker) / 2;
  if ((*marker)[before.peak] >= half) return std::nullopt;

  std::optional<std::size_t> fullest;
  for (std::size_t at = 0; at < marker->size(); ++at) {
    if ((*marker)[at] >= half && (!fullest || before.totals[at] > before.totals[*fullest]))
      fullest = at;
  }
  std::map<std::string, double> held;
  for (const auto& [line, series] : before.by_line) held[line] = series[fullest.value_or(0)];
  return held;
}

std::string describe_peak_move(const Result& base, const Result& candidate, bool is_on_gpu) {
  if (!base.phase_timeline || !candidate.phase_timeline) return {};
  const auto where = is_on_gpu ? &PhaseTimeline::gpu_peak : &PhaseTimeline::host_peak;
  const std::string& old_phase = (*base.phase_timeline).*where;
  const std::string& new_phase = (*candidate.phase_timeline).*where;
  if (old_phase == new_phase || old_phase.empty() || new_phase.empty()) return {};
  std::string text = fmt::format("from {} to {}", old_phase, new_phase);
  for (const Result& phase : cases_of_phases(base)) {
    const Figure& peak = phase.figure(is_on_gpu ? metric::gpu_peak : metric::host_peak);
    if (phase.name == base.name + phase_separator + new_phase && peak.is_known())
      text += ", whose own peak was " + format_quantity(peak.face_value(), unit::bytes);
  }
  return text;
}

}  // namespace hiwater
