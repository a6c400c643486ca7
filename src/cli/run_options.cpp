#include "cli/run_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/args/common_options.hpp"

namespace hiwater {
namespace run_option {
namespace {

constexpr CountOption runs_option{{"runs", "N", "run N times, and give medians"}, 1};
constexpr CountOption warmup_option{{"warmup", "N", "run N times first, unmeasured"}, 0};
constexpr ListOption limit_option{
    {"limit", "METRIC=VALUE", "exit 1 if it is exceeded, 3 if unknown; may be repeated"}};
constexpr Switch stop_option{
    {"stop-at-limit", nullptr, "kill the command once its time or a peak is over its limit"}};
constexpr DurationOption interval_option{
    {"interval", "DURATION", "sample this often, in place of the adaptive pace"}};
constexpr Switch quiet_option{{"quiet", nullptr, "print no summary or progress bar"}};
constexpr Switch trace_option{
    {"trace", nullptr, "follow device allocations too, for gpu_allocated and gpu_leaked"}};
constexpr TextOption job_option{
    {"job", "DIR", "be one rank of a job, and leave a file there for `hiwater show`"}};
constexpr TextOption timeline_option{{"timeline", "FILE", "write every sample as CSV, as it comes",
                                      0, output_file(OutputKind::samples)}};

bool can_stop_a_run(const Limit& limit) {
  return limit.metric == metric::time || limit.metric == metric::host_peak ||
         limit.metric == metric::gpu_peak;
}

}  // namespace
}  // namespace run_option

std::vector<Option> options_of_run() {
  using namespace run_option;
  return {name_option,  param_option,        runs_option,        warmup_option, timeout_option,
          limit_option, stop_option,         interval_option,    gpu_option,    quiet_option,
          trace_option, suppressions_option, record_json_option, save_option,   db_option,
          job_option,   timeline_option,     perfetto_option};
}

std::vector<Limit> limits_in(const Arguments& arguments) {
  std::vector<Limit> limits;
  for (const std::string& limit : arguments.get(run_option::limit_option))
    limits.push_back(parse_limit(limit, "--limit"));
  return limits;
}

RunOptions full_run_options_in(const Arguments& arguments) {
  using namespace run_option;
  RunOptions options = run_options_in(arguments);
  options.runs = arguments.get(runs_option).value_or(options.runs);
  options.warmups = arguments.get(warmup_option).value_or(options.warmups);
  options.interval_seconds = arguments.get(interval_option);
  options.gpus = arguments.get(gpu_option).value_or(options.gpus);
  options.traces = arguments.has(trace_option) || arguments.has(suppressions_option);
  options.limits = limits_in(arguments);
  options.stops_at_limit = arguments.has(stop_option);
  if (options.stops_at_limit && std::ranges::none_of(options.limits, can_stop_a_run))
    throw Error("--stop-at-limit needs a --limit on time, host_peak or gpu_peak");
  options.sample_log_path = arguments.get(timeline_option);
  options.job_folder = arguments.get(job_option);

  for (const Option& option :
       std::initializer_list<Option>{runs_option, warmup_option, save_option}) {
    if (options.job_folder && arguments.has(option))
      throw Error(fmt::format("--{} cannot go with --job", option.name),
                  "launch the job once for each run, and then `hiwater import` its folder");
  }
  return options;
}

Summary summary_choice_in(const Arguments& arguments) {
  return arguments.has(run_option::quiet_option) ? Summary::hidden : Summary::shown;
}

}  // namespace hiwater
