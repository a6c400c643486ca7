#include "judge/causes/tally.hpp"

#include <algorithm>
#include <cmath>

#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

// How much a shared machine's speed moves between the parts of one run. Chosen, not fitted.
constexpr double speed_noise = 0.1;
// With this many runs, their sample variance is more reliable than the modelled one.
constexpr std::size_t min_runs_for_variance = 8;

bool is_cpu_profile(const Rise& rise) { return std::string_view(rise.profile) == profile::cpu; }

double total_without_profiler(const Profile& profile) {
  double total = 0;
  for (const Profile::Row& row : profile.rows())
    total += is_kind(row.kind, RowKind::profiler) ? 0 : row.value;
  return std::max(total, 1e-9);
}

bool can_be_a_cause(const Profile::Row& row) {
  return !is_kind(row.kind, RowKind::profiler) && !is_kind(row.kind, RowKind::rest) &&
         !is_kind(row.kind, RowKind::unseen) && !is_kind(row.kind, RowKind::not_sampled);
}

/// The "freed" rows are the remainder after all other rows, so they share the sum of their
/// variances.
double sampling_variance_of(const Profile::Row& row, const Profile& profile) {
  if (!is_kind(row.kind, RowKind::freed)) return std::pow(row.standard_error, 2);
  double variance = 0;
  double freed = 0;
  for (const Profile::Row& other : profile.rows()) {
    variance += std::pow(other.standard_error, 2);
    freed += other.kind == row.kind ? other.value : 0;
  }
  return freed > 0 ? variance * row.value / freed : variance;
}

void tally_run(LineTallies& lines, const SideProfiles& profiles, std::size_t side, std::size_t run,
               double scale, Alignment& alignment) {
  const Profile& profile = *profiles[side][run];
  const auto runs = static_cast<double>(profiles[side].size());
  for (const Profile::Row& row : profile.rows()) {
    if (!can_be_a_cause(row)) continue;
    AlignedRow aligned = alignment.of(side, profile, row);
    LineTally& line = lines[aligned.line];
    for (const std::size_t each : {0, 1}) line.by_run[each].resize(profiles[each].size());
    line.by_run[side][run] += scale * row.value;
    line.sampling_variance[side] += sampling_variance_of(row, profile) / runs;
    line.is_in_tree = aligned.is_in_tree;
    if (!aligned.source.empty()) line.source = aligned.source;
    std::string key;
    for (const StackFrame& frame : aligned.stack) key += line_key(frame) + "\n";
    LineTally::Path& path = line.paths[key];
    // The new side is tallied last, so its function names are kept.
    path = {{row.kind, std::move(aligned.stack), path.change.base, path.change.value},
            aligned.site};
    (side == 0 ? path.change.base : path.change.value) += scale * row.value / runs;
  }
}

}  // namespace

LineChange LineTally::change() const {
  LineChange line{
      {paths.begin()->second.change.kind, {}, stats::mean(by_run[0]), stats::mean(by_run[1])},
      source,
      is_in_tree};
  // Merge the stacks that differ only in what the line calls.
  std::map<std::string, std::pair<double, Stack>> by_callers;
  for (const auto& entry : paths) {
    const Path& path = entry.second;
    Stack stack(path.change.stack.begin() + std::ptrdiff_t(path.site), path.change.stack.end());
    std::string key;
    for (const StackFrame& frame : stack) key += line_key(frame) + "\n";
    auto& [rise, kept] = by_callers[key];
    rise += line.rise() < 0 ? -path.change.rise() : path.change.rise();
    if (kept.empty() || path.change.value > 0) kept = std::move(stack);
  }
  line.stack = std::max_element(by_callers.begin(), by_callers.end(), [](auto& a, auto& b) {
                 return a.second.first < b.second.first;
               })->second.second;
  return line;
}

void LineTally::replace_base(double bytes) {
  const double new_mean = stats::mean(by_run[1]);
  for (auto& entry : paths) {
    StackChange& change = entry.second.change;
    change.base = bytes * (new_mean > 0 ? change.value / new_mean : 1 / double(paths.size()));
  }
  std::ranges::fill(by_run[0], bytes);
  sampling_variance[0] = sampling_variance[1];
}

LineTallies tally_lines(const SideProfiles& profiles, const Rise& rise, double sample_seconds,
                        Alignment& alignment) {
  const std::array levels{rise.base, rise.value};
  LineTallies lines;
  std::array<double, 2> samples{};  // Mean number of CPU samples per run.
  for (const std::size_t side : {0, 1}) {
    for (std::size_t run = 0; run < profiles[side].size(); ++run) {
      const double total = total_without_profiler(*profiles[side][run]);
      samples[side] += total / sample_seconds / double(profiles[side].size());
      tally_run(lines, profiles, side, run, is_cpu_profile(rise) ? levels[side] / total : 1,
                alignment);
    }
  }
  for (auto& entry : lines) {
    LineTally& line = entry.second;
    const double share =
        (stats::mean(line.by_run[0]) + stats::mean(line.by_run[1])) / (rise.base + rise.value);
    const double binomial = share * std::max(1 - share, 0.0);
    for (const std::size_t side : {0, 1}) {
      line.sampling_variance[side] +=
          is_cpu_profile(rise) ? std::pow(levels[side], 2) * (binomial / samples[side] +
                                                              std::pow(speed_noise * binomial, 2))
                               : std::pow(resident_jitter_bytes / 2, 2);
    }
  }
  return lines;
}

stats::Estimate estimate_rise(const LineTally& line, const Rise& rise) {
  const auto level_of = [&](std::size_t side) {
    const std::vector<double>& runs = line.by_run[side];
    const auto count = static_cast<double>(runs.size());
    const double observed = runs.size() > 1 ? stats::variance(runs) : 0;
    const double modelled = line.sampling_variance[side];
    // Periodic sampling has far less variance than the random sampling of the binomial model.
    if (is_cpu_profile(rise) && runs.size() >= min_runs_for_variance)
      return stats::Estimate{stats::mean(runs),
                             std::sqrt(std::max(observed, modelled / 10) / count), count - 1};
    return stats::Estimate{stats::mean(runs), std::sqrt(std::max(observed, modelled) / count)};
  };
  const stats::Estimate base = level_of(0);
  const stats::Estimate scaling{0, is_cpu_profile(rise) ? rise.relative_error * base.value : 0};
  return level_of(1) - base + scaling;
}

}  // namespace hiwater
