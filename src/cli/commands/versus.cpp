#include "ops/versus.hpp"
#include "cli/command.hpp"
#include "cli/verdict_output.hpp"

namespace hiwater::versus_command {
namespace {

constexpr DurationOption time_option{
    {"time", "DURATION", "stop after this long, even if unsure; 10s by default"}};
constexpr CountOption warmup_option{
    {"warmup", "N", "run each N times first, unmeasured; 1 by default"}, 0};
constexpr TextOption prepare_option{
    {"prepare", "COMMAND", "run this before every run, unmeasured"}};

int execute(const Arguments& arguments) {
  if (arguments.operands().size() < 2)
    throw Error("give two commands or more, each in quotes",
                "for example: hiwater versus 'gzip -k f' 'xz -k f'");
  VersusOptions options{.commands = arguments.operands(), .prepare = arguments.get(prepare_option)};
  options.warmups = arguments.get(warmup_option).value_or(options.warmups);
  options.time_limit_seconds = arguments.get(time_option).value_or(options.time_limit_seconds);
  options.threshold = arguments.get(threshold_option).value_or(options.threshold);
  options.gpus = arguments.get(gpu_option).value_or(options.gpus);
  const VerdictOutput output(arguments);

  const auto [comparison, interruption] = run_in_turns(options, terminal_feedback());

  const int status = output.send(comparison);
  if (!interruption) return status;
  die_if_ctrl_c(*interruption);
  return 128 + interruption->signal;
}

}  // namespace

Command command() {
  return {"versus",
          "[OPTION]… 'COMMAND' 'COMMAND'…",
          "run commands in turns, and compare each with the first",
          Operands::words,
          {time_option, warmup_option, prepare_option, gpu_option, threshold_option, strict_option,
           markdown_option, json_option},
          execute};
}

}  // namespace hiwater::versus_command
