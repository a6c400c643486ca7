#include "ops/run/fit.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/files/temporary_folder.hpp"
#include "measure/failure_reason.hpp"
#include "ops/run/runner.hpp"
#include "ops/run/scan.hpp"
#include "probe/host/memory_limit.hpp"

namespace hiwater {
namespace {

constexpr double share_of_available_memory = 0.9;

FitTrial trial_of(FitSearch::Value value, Result result, const std::vector<Limit>& limits,
                  double max_bytes, const std::string& output) {
  const CommandDetails details = result.command.value();
  std::optional<std::string> inconclusive_reason;
  for (const Limit& limit : limits) {
    const LimitVerdict verdict = judge_limit(limit, result);
    if (verdict.gate() == Gate::unknown) inconclusive_reason = verdict.explanation;
    // An upper bound above the limit counts as too large, to be safe.
    const Figure& figure = result.figure(limit.metric);
    if (verdict.gate() == Gate::failed ||
        (figure.bounds().is_upper && figure.face_value() > limit.max_value))
      return {value, false, limit.metric + " is over its limit", std::move(result)};
  }
  FitTrial trial{value, true};
  if (judge_limit({metric::host_peak, max_bytes}, result).gate() == Gate::failed) {
    trial = {value, false, "it would use up the available memory"};
  } else if (details.was_stopped || details.runs.timed_out > 0) {
    trial = {value, false, result.message};
  } else if (ran_out_of_memory(result, output)) {
    trial = {value, false, "out of memory, with " + describe_failure(result, output)};
  } else if (result.status != Status::ok) {
    trial = {value, std::nullopt, describe_failure(result, output)};
  } else if (inconclusive_reason) {
    trial = {value, std::nullopt, *inconclusive_reason};
  }
  trial.result = std::move(result);
  return trial;
}

std::vector<double> shares_of_limits(const Result& result, const std::vector<Limit>& limits) {
  std::vector<double> shares;
  shares.reserve(limits.size());
  for (const Limit& limit : limits)
    shares.push_back(
        limit.max_value > 0 ? result.figure(limit.metric).face_value() / limit.max_value : 0);
  return shares;
}

}  // namespace

FitOutcome find_largest_fit(const FitOptions& options, const Feedback& feedback) {
  const Scan scan(options.scan, options.run.command);
  FitSearch search(scan.choices(), options.within);
  RunOptions run = options.run;
  run.stops_at_limit = true;
  // Whatever the limits are, no trial may use up the machine's memory.
  const std::optional<Bytes> available = available_memory();
  const double max_bytes = available ? share_of_available_memory * double(*available) : INFINITY;
  run.limits.push_back({metric::host_peak, max_bytes});
  const TemporaryFolder folder;
  run.output_path = folder.path_of("output");
  Runner runner(run, feedback);

  FitAnswer answer{scan.name(), options.run.limits, search.choices()};
  while (const auto value = search.next()) {
    const std::string text = std::to_string(*value);
    feedback.tell(fmt::format("trying {}={}", scan.name(), text));
    std::optional<Result> result = runner.measure(scan.filled_in(run.command, text));
    if (!result || runner.interruption()) break;
    const bool has_failed = result->status != Status::ok;
    const FitTrial& trial =
        answer.trials.emplace_back(trial_of(*value, std::move(*result), options.run.limits,
                                            max_bytes, last_output_in(*run.output_path)));
    if (!trial.fits && has_failed && answer.trials.size() == 1) {
      throw Error(fmt::format("with {}={} the command failed: {}", scan.name(), text, trial.reason),
                  "mend it, or start the range at a value that it takes");
    }
    if (!trial.fits) break;
    if (*trial.fits) {
      search.add_fitting(*value, shares_of_limits(trial.result, options.run.limits));
    } else {
      search.add_too_large(*value);
    }
  }
  answer.largest = search.largest();
  answer.smallest_too_large = search.smallest_too_large();
  answer.is_complete = !search.next();
  return {std::move(answer), runner.interruption()};
}

}  // namespace hiwater
