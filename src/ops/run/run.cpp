#include "ops/run/run.hpp"

#include <fmt/format.h>

#include "base/secrets/known_secrets.hpp"
#include "base/secrets/patterns.hpp"
#include "base/secrets/redaction.hpp"
#include "base/text/escape.hpp"
#include "base/text/vocabulary.hpp"
#include "ops/new_record.hpp"
#include "ops/run/runner.hpp"
#include "ops/run/scan.hpp"

namespace hiwater {
namespace {

struct ScanPoint {
  std::vector<std::string> command;
  Params params;
};

/// The Cartesian product of the scans' values. The last scan varies fastest.
std::vector<ScanPoint> scan_points_of(const RunOptions& options) {
  std::vector<ScanPoint> points{{options.command, options.params}};
  for (const std::string& typed : options.scans) {
    const Scan scan(typed, options.command);
    if (points.front().params.find(scan.name())) {
      throw Error(fmt::format("{}: '{}' is given twice", vocabulary().scan, scan.name()),
                  "one run has one value of each parameter");
    }
    for (const ScanPoint& point : std::exchange(points, {})) {
      for (const std::string& value : scan.values()) {
        if (is_secret(scan.name(), value)) add_known_secret(value);
        points.push_back({scan.filled_in(point.command, value), point.params});
        points.back().params[scan.name()] = value;
      }
    }
  }
  return points;
}

std::vector<LimitVerdict> verdicts_on(const Result& result, const RunOptions& options) {
  std::vector<LimitVerdict> verdicts;
  verdicts.reserve(options.limits.size());
  for (const Limit& limit : options.limits) verdicts.push_back(judge_limit(limit, result));
  if (const auto tolerance = options.leak_tolerance_bytes) {
    // A failed tracer does not prove that the command uses no GPU.
    const Figure& leaked = result.figure(metric::gpu_leaked);
    const bool uses_a_gpu =
        leaked.is_known() ||
        (result.allocations && leaked.why_unknown().cause != Unavailable::Cause::no_driver);
    if (options.explains) verdicts.push_back(judge_host_leaks(result, *tolerance));
    // A server that is ended has had no chance to release its GPU memory.
    if (!options.explains ||
        (uses_a_gpu && !(leaked.is_known() && was_ended_like_a_server(result))))
      verdicts.push_back(judge_leaks(result, *tolerance));
    if (options.fails_on_growth || find_metric(result.metrics, metric::gpu_piled_up))
      verdicts.push_back(judge_gpu_growth(result, *tolerance));
  }
  for (LimitVerdict& verdict : verdicts) {
    if (!options.scans.empty()) verdict.explanation.insert(0, describe(result.params) + ": ");
  }
  return verdicts;
}

/// All results of a scan share one name, which keeps the "{n}" placeholders.
std::string name_for(const RunOptions& options) {
  return options.name.value_or(shell_quoted(redacted_arguments(options.command)));
}

}  // namespace

Gate RunAnswer::gate() const {
  std::vector<Gate> parts{Gate::passed};  // A run without limits passes.
  for (const LimitVerdict& verdict : verdicts) parts.push_back(verdict.gate());
  return gate_of_all(parts);
}

RunAnswer run_and_measure(const RunOptions& options, const Feedback& feedback) {
  const std::vector<ScanPoint> points = scan_points_of(options);
  Runner runner(options, feedback);
  RunAnswer answer;
  // Read the commit before running the command, which may change the checkout.
  if (options.describes_setup) answer.record = new_record(runner.gpus().all, feedback);
  std::vector<Result>& results = answer.record.results;
  try {
    for (const ScanPoint& point : points) {
      std::optional<Result> result = runner.measure(point.command);
      answer.was_cut_short = !result || result->command->runs.total() < options.runs;
      if (!result) break;
      result->name = name_for(options);
      result->params = point.params;
      redact_name_and_params(*result);
      if (options.explains) mark_as_profiled(*result);
      std::ranges::move(verdicts_on(*result, options), std::back_inserter(answer.verdicts));
      results.push_back(std::move(*result));
    }
    if (!results.empty()) runner.write_rank_result(results.back());
  } catch (const InputConsumed&) {
    throw;
  } catch (const Error& error) {
    answer.failure = error;
  }
  answer.interruption = runner.interruption();
  return answer;
}

}  // namespace hiwater
