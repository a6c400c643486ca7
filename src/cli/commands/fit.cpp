#include "ops/run/fit.hpp"

#include <unistd.h>

#include "cli/command.hpp"
#include "cli/run_options.hpp"
#include "report/fit.hpp"
#include "report/text/verdict_summary.hpp"

namespace hiwater::fit_command {
namespace {

constexpr ListOption range_option{
    {"scan", "NAME=VALUES", "the values to search, as in n=1..4096; {n} marks their place"}};
constexpr ListOption trial_limit_option{
    {"limit", "METRIC=VALUE", "what a trial may take; may be repeated"}};
constexpr PercentOption within_option{
    {"within", "PERCENT", "stop this close to the largest value; 1% by default"}};
constexpr DurationOption trial_timeout_option{
    {"timeout", "DURATION", "end a trial after this long, and take it for too large"}};

int execute(const Arguments& arguments) {
  if (arguments.operands().empty() || arguments.get(range_option).size() != 1)
    throw Error("give one --scan, and a command",
                "for example: hiwater fit --scan n=1..4096 --limit host_peak=2GiB -- ./train {n}");
  FitOptions options{{.command = arguments.operands(),
                      .timeout_seconds = arguments.get(trial_timeout_option),
                      .gpus = arguments.get(gpu_option).value_or(""),
                      .limits = limits_in(arguments)},
                     arguments.get(range_option).front()};
  options.within = arguments.get(within_option).value_or(options.within);

  const auto [found, interruption] = find_largest_fit(options, terminal_feedback());
  write_answer(arguments, summary_of(summarize(found), Terminal::of(STDOUT_FILENO)),
               to_json(found));
  return status_or_signal(interruption, exit_status_of(found.gate()));
}

}  // namespace

Command command() {
  return {"fit",
          "--scan NAME=VALUES [OPTION]… [--] PROGRAM [ARGUMENT]…",
          "find the largest value, such as a batch size, that keeps within limits",
          Operands::command,
          {range_option, trial_limit_option, within_option, trial_timeout_option, gpu_option,
           json_option},
          execute};
}

}  // namespace hiwater::fit_command
