#include "judge/causes/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/causes/moved_peak.hpp"
#include "judge/causes/tally.hpp"

namespace hiwater {
namespace {

// The error rate for all lines together. It is small because profiles are retested as runs arrive.
constexpr double cause_alpha = 0.005;
constexpr double min_fraction_of_rise = 0.05;
constexpr std::size_t max_lines_listed = 10;

struct ChangedLine {
  LineChange change;
  double standard_error = 0;
  bool is_accounted_for = false;
};

const Verdict* cpu_verdict_beside(const Verdict& verdict, const Comparison& comparison) {
  for (const std::vector<Verdict>* list : {&comparison.verdicts, &comparison.asides}) {
    for (const Verdict& other : *list) {
      if (other.subject.metric == metric::cpu_time && other.place == verdict.place &&
          other.subject.case_key() == verdict.subject.case_key())
        return &other;
    }
  }
  return nullptr;
}

Rise rise_of(const char* profile, const Verdict& verdict) {
  const double base = verdict.base.value_or(0);
  // Our intervals are about three standard errors to each side.
  return {profile, base, verdict.ratio ? base * *verdict.ratio : verdict.value,
          verdict.low && verdict.high ? (*verdict.high - *verdict.low) / 6 : 0};
}

std::string function_key(const StackFrame& frame) {
  std::string_view function = frame.function;
  if (function.ends_with(removed_mark)) function.remove_suffix(removed_mark.size());
  return fmt::format("{} {}", frame.file, function);
}

/// Each function's inclusive rise: its own and that of everything it calls.
std::map<std::string, double> rises_by_function(const std::vector<StackChange>& stacks) {
  std::map<std::string, double> rises;
  for (const StackChange& change : stacks) {
    std::set<std::string> functions;
    for (const StackFrame& frame : change.stack) functions.insert(function_key(frame));
    for (const std::string& function : functions) rises[function] += change.rise();
  }
  return rises;
}

/// Whether the cost only moved: another line lost as much, or a caller's inclusive cost did not
/// grow.
bool has_only_moved(const ChangedLine& line, std::vector<ChangedLine>& all,
                    const std::map<std::string, double>& rises, double whole_rise) {
  const double rise = line.change.rise();
  const double slack = std::min(rise / 10, whole_rise / 2);
  for (ChangedLine& other : all) {
    const double noise = 2 * std::hypot(line.standard_error, other.standard_error);
    if (other.change.rise() >= 0 || other.is_accounted_for ||
        std::abs(rise + other.change.rise()) > std::max(slack, std::min(noise, rise / 3)))
      continue;
    return other.is_accounted_for = true;
  }
  return std::ranges::any_of(line.change.stack, [&](const StackFrame& frame) {
    return frame.line > 0 && rises.at(function_key(frame)) < slack;
  });
}

void mark_touched(LineChange& line, const Diff& diff) {
  for (std::size_t at = 0; at < line.stack.size(); ++at) {
    const StackFrame& frame = line.stack[at];
    const bool is_touched =
        frame.function.ends_with(removed_mark) || diff.touches({frame.file, frame.line});
    if (at == 0) line.is_touched = is_touched;
    if (at > 0 && is_touched) line.touched_caller = at;
    if (is_touched) return;
  }
}

/// The lines whose change is both large and significant, the largest first.
std::vector<ChangedLine> changed_lines(const LineTallies& lines, const Rise& rise,
                                       const CodeChange& code) {
  const double min_change = min_fraction_of_rise * std::abs(rise.value - rise.base);
  const auto tested = std::ranges::count_if(lines, [&](const auto& entry) {
    return stats::mean(entry.second.by_run[0]) + stats::mean(entry.second.by_run[1]) >= min_change;
  });
  std::vector<ChangedLine> changed;
  for (const auto& entry : lines) {
    const stats::Estimate estimate = estimate_rise(entry.second, rise);
    if (std::abs(estimate.value) < min_change) continue;
    const stats::Interval interval = estimate.interval(cause_alpha / double(tested));
    if (interval.low <= 0 && interval.high >= 0) continue;
    changed.push_back({entry.second.change(), estimate.standard_error});
    if (code.diff) mark_touched(changed.back().change, *code.diff);
  }
  std::ranges::stable_sort(changed, std::greater(),
                           [](const ChangedLine& line) { return std::abs(line.change.rise()); });
  return changed;
}

bool mostly_waits(const std::vector<Result>& runs) {
  return 2 * std::ranges::count_if(runs,
                                   [](const Result& run) {
                                     const Figure& cpu = run.figure(metric::cpu_time);
                                     const Figure& time = run.figure(metric::time);
                                     return cpu.is_known() && time.is_known() &&
                                            cpu.face_value() < 0.6 * time.face_value();
                                   }) >
         std::ssize(runs);
}

/// If the peak has moved to another stage of the program, sets `note` and compares with the base's
/// memory in that stage. Returns true if the peak is a GPU's, whose base cannot be corrected.
bool adjust_for_moved_peak(const Rise& rise, const ProfiledRuns& runs, Alignment& alignment,
                           LineTallies& lines, std::string& note) {
  const Result& base = runs.sides[0].back();
  const Result& candidate = runs.sides[1].back();
  const bool is_on_gpu = std::string_view(rise.profile) == profile::gpu;
  const std::string phases = describe_peak_move(base, candidate, is_on_gpu);
  const auto base_usage =
      is_on_gpu ? std::nullopt : base_usage_at_new_peak(base.why, candidate.why, alignment);
  if (!base_usage && phases.empty()) return false;
  note = "the peak has moved " + (phases.empty() ? "to another stage of the work" : phases);
  if (!base_usage) return is_on_gpu;
  note += ", so lines are held against what the base had there";
  for (const auto& [line, bytes] : *base_usage) {
    if (lines.contains(line)) lines.at(line).replace_base(bytes);
  }
  return false;
}

std::optional<Rise> rise_to_explain(const Verdict& verdict, const Comparison& comparison) {
  const std::string& name = verdict.subject.metric;
  // A profile covers a whole run, so it cannot explain the figure of one phase.
  if (verdict.subject.higher_is_better() ||
      verdict.subject.name.find(phase_separator) != std::string::npos)
    return std::nullopt;
  if (name == metric::host_peak || name == metric::host_growth)
    return rise_of(profile::host, verdict);
  if (name == metric::gpu_peak || name == metric::gpu_growth || name == metric::allocator_peak)
    return rise_of(profile::gpu, verdict);
  if ((name != metric::time && name != metric::cpu_time) || !(verdict.base > 0.0))
    return std::nullopt;
  Rise rise = rise_of(profile::cpu, verdict);
  const Verdict* cpu_verdict = cpu_verdict_beside(verdict, comparison);
  rise.may_be_waiting = !cpu_verdict;
  if (!cpu_verdict) return rise;
  const Rise cpu_rise = rise_of(profile::cpu, *cpu_verdict);
  const bool cpu_explains_it =
      (cpu_rise.value - cpu_rise.base) / (rise.value - rise.base) > 1.0 / 3;
  return cpu_explains_it && cpu_rise.base > 0 ? std::optional(cpu_rise) : std::nullopt;
}

}  // namespace

void explain_verdicts(
    Comparison& comparison, Outcome outcome,
    const std::function<std::optional<Explanation>(const Verdict&, const Rise&)>& explain) {
  std::map<std::string, std::shared_ptr<const Explanation>> known;
  for (std::vector<Verdict>* list : {&comparison.verdicts, &comparison.asides}) {
    for (Verdict& verdict : *list) {
      const auto rise =
          verdict.outcome == outcome ? rise_to_explain(verdict, comparison) : std::nullopt;
      if (!rise) continue;
      const auto [entry, is_new] = known.try_emplace(fmt::format(
          "{} {} {} {}", verdict.place, verdict.subject.case_key(), rise->profile, rise->value));
      if (auto explanation = is_new ? explain(verdict, *rise) : std::nullopt)
        entry->second = std::make_shared<const Explanation>(std::move(*explanation));
      verdict.explanation = entry->second;
    }
  }
}

std::optional<Explanation> explain_rise(const Rise& rise, const ProfiledRuns& runs,
                                        const CodeChange& change) {
  SideProfiles profiles;
  for (const std::size_t side : {0, 1}) {
    for (const Result& run : runs.sides[side]) {
      if (const Profile* found = run.why.find(rise.profile)) profiles[side].push_back(found);
    }
    if (profiles[side].empty()) return std::nullopt;
  }
  const bool is_time = profiles[0][0]->quantity() == unit::seconds;
  if (rise.may_be_waiting && mostly_waits(runs.sides[1])) return std::nullopt;
  Explanation explanation{is_time ? unit::seconds : unit::bytes};
  Alignment alignment(change, *profiles[0].back(), *profiles[1].back());
  LineTallies lines = tally_lines(profiles, rise, runs.sample_seconds, alignment);
  const bool stages_differ =
      !is_time && adjust_for_moved_peak(rise, runs, alignment, lines, explanation.note);
  for (const auto& line : lines) {
    for (const auto& path : line.second.paths) explanation.stacks.push_back(path.second.change);
  }

  const auto rises = rises_by_function(explanation.stacks);
  const double whole_rise = rise.value - rise.base;
  std::vector<ChangedLine> changed = changed_lines(lines, rise, change);
  for (const ChangedLine& line : changed) {
    const LineChange& delta = line.change;
    const bool is_on_one_side = delta.base == 0 || delta.value == 0;
    if (stages_differ && is_on_one_side && delta.is_touched != true && !delta.touched_caller)
      continue;
    std::vector<LineChange>& list = delta.rise() < 0 ? explanation.shrunk
                                    : has_only_moved(line, changed, rises, std::abs(whole_rise))
                                        ? explanation.moved
                                        : explanation.causes;
    if (list.size() < max_lines_listed) list.push_back(delta);
  }
  for (const LineChange& line : whole_rise > 0 ? explanation.causes : explanation.shrunk)
    explanation.share += line.rise() / whole_rise;
  return explanation;
}

}  // namespace hiwater
