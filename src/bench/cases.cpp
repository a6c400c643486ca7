#include "bench/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "base/text/vocabulary.hpp"

namespace hiwater {
namespace {

/// In the order of registration.
std::deque<detail::CaseSpec>& registered_cases() {
  static std::deque<detail::CaseSpec> specs;
  return specs;
}

bool has_value(const Axis& axis, const std::string& value) {
  return std::find(axis.values.begin(), axis.values.end(), value) != axis.values.end();
}

Axis with_baseline_value(const detail::CaseSpec& spec, Axis axis) {
  if (spec.baseline && spec.baseline->first == axis.name && !has_value(axis, spec.baseline->second))
    axis.values.insert(axis.values.begin(), spec.baseline->second);
  return axis;
}

}  // namespace

AxisValue::AxisValue(double number) : text_(fmt::format("{}", number)) {}

Case::Case(const char* name, void (*function)(State&), bool optimised)
    : spec_(&registered_cases().emplace_back(detail::CaseSpec{name, function, optimised})) {}

Case Case::axis(const std::string& name, std::initializer_list<AxisValue> values) {
  const bool taken =
      name == "cache" || name == "device" || std::ranges::count(spec_->axes, name, &Axis::name) > 0;
  if (taken || values.size() == 0) {
    spec_->option_error =
        fmt::format("the axis '{}' {}", name, taken ? "needs another name" : "has no values");
    return *this;
  }
  Axis& added = spec_->axes.emplace_back(Axis{name});
  for (const AxisValue& value : values) added.values.push_back(value.text());
  return *this;
}

Case Case::baseline(const std::string& axis, const AxisValue& value) {
  if (spec_->baseline) spec_->option_error = "it has two baselines; register it once for each";
  spec_->baseline.emplace(axis, value.text());
  return *this;
}

Case Case::iterations(std::int64_t count) {
  if (count < 1) spec_->option_error = "iterations() needs a count of 1 or more";
  spec_->plan.iterations = count;
  return *this;
}

Case Case::warmup(std::int64_t count) {
  if (count < 0) spec_->option_error = "warmup() needs a count of 0 or more";
  spec_->plan.warmup = count;
  return *this;
}

Case Case::time_limit(double seconds) {
  if (!(seconds > 0)) spec_->option_error = "time_limit() needs more than 0 seconds";
  spec_->plan.time_limit_seconds = seconds;
  return *this;
}

Case Case::cold() {
  spec_->cache_modes.push_back(Cache::cold);
  return *this;
}

Case Case::hot() {
  spec_->cache_modes.push_back(Cache::hot);
  return *this;
}

Case Case::skip(const std::string& reason) {
  spec_->skipped = reason;
  return *this;
}

Case Case::only() {
  spec_->only = true;
  return *this;
}

std::string detail::CaseSpec::validation_error() const {
  if (!option_error.empty() || !baseline) return option_error;
  for (const Axis& axis : axes) {
    if (axis.name == baseline->first && has_value(axis, baseline->second)) return {};
  }
  return fmt::format("the baseline {}={} is on none of its axes", baseline->first,
                     baseline->second);
}

std::string PlannedCase::title() const {
  std::string text = spec->name;
  for (const auto& [axis, value] : point) text += fmt::format(" {}={}", axis, value);
  return cache == Cache::cold ? text + " cache=cold" : text;
}

std::vector<PlannedCase> plan_cases(const std::vector<Axis>& replaced) {
  std::map<std::string, const Axis*> unused;
  for (const Axis& axis : replaced) unused[axis.name] = &axis;
  const std::map<std::string, const Axis*> replacements = unused;
  const bool any_only = std::ranges::any_of(registered_cases(), &detail::CaseSpec::only);

  std::vector<PlannedCase> all;
  for (const detail::CaseSpec& spec : registered_cases()) {
    if (any_only && !spec.only) continue;
    std::vector<PlannedCase> points{{&spec}};
    for (const Axis& axis : spec.axes) {
      unused.erase(axis.name);
      const Axis chosen = replacements.contains(axis.name)
                              ? with_baseline_value(spec, *replacements.at(axis.name))
                              : axis;
      for (const PlannedCase& partial : std::exchange(points, {})) {
        for (const std::string& value : chosen.values)
          points.emplace_back(partial).point.emplace_back(axis.name, value);
      }
    }
    for (const PlannedCase& point : points) {
      for (const Cache cache :
           spec.cache_modes.empty() ? std::vector{Cache::hot} : spec.cache_modes)
        all.emplace_back(point).cache = cache;
    }
  }
  if (!unused.empty()) {
    throw Error(
        fmt::format("{}: no case has an axis named '{}'", vocabulary().axis, unused.begin()->first),
        fmt::format("{} shows the cases", vocabulary().list_cases));
  }
  return all;
}

std::vector<std::vector<std::size_t>> group_by_baseline(const std::vector<PlannedCase>& cases) {
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::tuple<const detail::CaseSpec*, std::vector<AxisPoint>, Cache>, std::size_t>
      group_by_key;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const PlannedCase& planned = cases[index];
    if (!planned.spec->baseline || !planned.spec->validation_error().empty()) {
      groups.push_back({index});
      continue;
    }
    std::vector<AxisPoint> baseline_point = planned.point;
    for (AxisPoint& point : baseline_point) {
      if (point.first == planned.spec->baseline->first) point = *planned.spec->baseline;
    }
    const std::size_t group =
        group_by_key.try_emplace({planned.spec, baseline_point, planned.cache}, groups.size())
            .first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].insert(
        baseline_point == planned.point ? groups[group].begin() : groups[group].end(), index);
  }
  return groups;
}

}  // namespace hiwater
