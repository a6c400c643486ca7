// Implements the public `State`, and `run_case`, which calls a benchmark function with one.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "base/text/text.hpp"
#include "bench/cases.hpp"
#include "record/metrics/direction.hpp"

namespace hiwater {

/// What a `State` collects while its case's function runs.
struct detail::CaseRun {
  const PlannedCase& planned;
  const CaseSettings& settings;
  const BodyTimer& timer;
  std::optional<Result> timed;
  std::vector<Metric> amounts_per_call;  // Items and bytes, which become rates.
  std::vector<Metric> custom;
};

namespace {

struct Skipped {
  std::string reason;
};

/// A body that was optimised away leaves only the loop, which an `asm volatile` preserves. So this
/// compares the time with that of an empty loop, about one cycle a call.
bool looks_optimised_away(double seconds_per_call) {
  static const double empty_loop_seconds = [] {
    auto nothing = [] {};
    constexpr std::uint64_t calls = 20'000;
    double best = 1;
    for (int attempt = 0; attempt < 5; ++attempt) {
      const Stopwatch stopwatch;
      detail::loop_of(nothing)(calls);
      best = std::min(best, stopwatch.seconds() / calls);
    }
    return best;
  }();
  return seconds_per_call < std::clamp(2.5 * empty_loop_seconds, 0.5e-9, 1.5e-9);
}

Metric rate_of(const Metric& amount, const Result& result) {
  const char* time = result.figure(metric::gpu_time).is_known() ? metric::gpu_time : metric::time;
  const double seconds = result.figure(time).face_value();
  if (seconds <= 0)
    return {amount.name, amount.unit, Unavailable{.detail = "the time is too short to tell"}};
  return new_metric(amount.name, amount.figure.face_value() / seconds, "",
                    fmt::format("over {}", time));
}

Result final_result(detail::CaseRun& run) {
  if (!run.timed) throw Error("it never called state.run()");
  Result result = std::move(*run.timed);
  for (const Metric& amount : run.amounts_per_call)
    result.metrics.push_back(rate_of(amount, result));
  for (const Metric& metric : run.custom) {
    if (find_metric(result.metrics, metric.name))
      throw Error(fmt::format("the metric name '{}' is taken", metric.name));
    result.metrics.push_back(metric);
  }
  if (!run.planned.spec->optimised)
    result.warnings.emplace_back("this is a debug build; compile with -O2");
  if (looks_optimised_away(result.figure(metric::time).face_value())) {
    result.warnings.emplace_back(
        "the body may have been optimised away; pass its result to hiwater::keep");
  }
  return result;
}

Result call_case_function(const PlannedCase& planned, const CaseSettings& settings,
                          const BodyTimer& timer) try {
  if (planned.spec->skipped) throw Skipped{*planned.spec->skipped};
  if (const std::string problem = planned.spec->validation_error(); !problem.empty())
    throw Error(problem);
  detail::CaseRun run{planned, settings, timer};
  State state(run);
  planned.spec->function(state);
  return final_result(run);
} catch (const Skipped& skipped) {
  return {.status = Status::skipped, .message = skipped.reason};
} catch (const std::exception& error) {
  return {.status = Status::failed, .message = error.what()};
} catch (...) {
  return {.status = Status::failed, .message = "it threw something that is no std::exception"};
}

/// A later value replaces an earlier one, so that a body may set a metric on every call.
void set_metric(std::vector<Metric>& metrics, const Metric& metric) {
  std::erase_if(metrics, [&](const Metric& old) { return old.name == metric.name; });
  metrics.push_back(metric);
}

}  // namespace

Result run_case(const PlannedCase& planned, const CaseSettings& settings, const BodyTimer& timer) {
  Result result = call_case_function(planned, settings, timer);
  result.name = planned.spec->name;
  const Params timer_params = std::exchange(result.params, {});
  for (const auto& [axis, value] : planned.point) result.params[axis] = value;
  for (const auto& [name, value] : timer_params) result.params[name] = value;
  if (planned.cache == Cache::cold) result.params["cache"] = "cold";
  if (settings.device && find_metric(result.metrics, metric::gpu_time))
    result.params["device"] = std::to_string(*settings.device);
  return result;
}

const std::string& State::text_of(const std::string& axis) const {
  for (const auto& [name, value] : run_.planned.point) {
    if (name == axis) return value;
  }
  throw Error(fmt::format("it has no axis named '{}'", axis));
}

double State::number_of(const std::string& axis) const {
  if (const auto number = to_number<double>(text_of(axis))) return *number;
  throw Error(fmt::format("{}={} is not a number", axis, text_of(axis)));
}

std::int64_t State::integer_of(const std::string& axis, int bits, bool is_signed) const {
  const double number = number_of(axis);  // Also for "1e6".
  const double limit = std::ldexp(1, is_signed ? bits - 1 : bits);
  if (number != std::floor(number) || number >= limit || number < (is_signed ? -limit : 0)) {
    throw Error(
        fmt::format("{}={} does not fit the integer type that it is read as", axis, text_of(axis)));
  }
  if (const auto exact = to_number<std::uint64_t>(text_of(axis)))
    return static_cast<std::int64_t>(*exact);
  return to_number<std::int64_t>(text_of(axis))
      .value_or(static_cast<std::int64_t>(std::min(number, 0x1p62)));
}

int State::device() const { return run_.settings.device.value_or(0); }

void State::time(const Stream* stream, detail::Loop prepare, detail::Loop body) {
  if (run_.timed)
    throw Error("it called state.run() twice; make the second body a case of its own");
  SamplingPlan plan = run_.planned.spec->plan;
  plan.time_limit_seconds = run_.settings.time_limit_seconds.value_or(plan.time_limit_seconds);
  plan.with_cpu_time = run_.settings.with_cpu_time;
  run_.timed = run_.timer({prepare, body, run_.planned.cache}, stream, plan);
}

void State::items(double count) {
  set_metric(run_.amounts_per_call, new_metric(metric::items_per_second, count));
}
void State::bytes(double count) {
  set_metric(run_.amounts_per_call, new_metric(metric::bytes_per_second, count));
}

void State::metric(const std::string& name, double value, const std::string& unit, Better better) {
  set_metric(run_.custom,
             {.name = name,
              .unit = unit,
              .figure = std::isfinite(value) ? Reading(value)
                                             : Unavailable{.detail = "it is not a finite number"},
              .better = better == Better::by_name
                            ? std::nullopt
                            : direction_to_store(
                                  better == Better::higher ? Direction::higher : Direction::lower,
                                  name, unit)});
}

void State::skip(const std::string& reason) { throw Skipped{reason}; }

}  // namespace hiwater
