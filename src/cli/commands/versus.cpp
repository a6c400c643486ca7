#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/versus_options.hpp"

namespace hiwater::versus_command {
namespace {

constexpr DurationOption time_option{
    {"time", "DURATION", "stop after this long, even if unsure; 10s by default"}};
constexpr DurationOption timeout_option{
    {"timeout", "DURATION", "end a run after this long, and take it for failed"}};
constexpr CountOption warmup_option{
    {"warmup", "N", "run each N times first, unmeasured; 1 by default"}, 0};
constexpr CountOption cores_option{
    {"cores", "N", "with --together: run a round on each of N cores at once"}, 1};
constexpr Switch cases_option{
    {"cases", nullptr, "they are two builds of a benchmark program: compare each of its cases"}};
constexpr TextOption revisions_option{
    {"revisions", "BASE..NEW", "run one command in two revisions; with no NEW, the working tree"}};
constexpr Switch why_option{
    {"why", nullptr, "profile what is worse, and name the lines that grew"}};

void check_usage(const Arguments& arguments) {
  const std::size_t commands = arguments.operands().size();
  if (arguments.has(revisions_option) && commands != 1)
    throw Error("--revisions takes one command, in quotes",
                "for example: hiwater versus --revisions main...HEAD --build make './bench -n 9'");
  if (!arguments.has(revisions_option) && commands < 2)
    throw Error("give two commands or more, each in quotes",
                "for example: hiwater versus 'gzip -k f' 'xz -k f'");
  using Need = std::pair<Option, Option>;
  for (const auto& [option, needed] :
       {Need{cores_option, together_option}, Need{build_option, revisions_option},
        Need{keep_option, revisions_option}}) {
    if (arguments.has(option) && !arguments.has(needed))
      throw Error(fmt::format("--{} needs --{}", option.name, needed.name));
  }
  for (const Option& option : std::vector<Option>{cores_option, warmup_option, gpu_option}) {
    if (arguments.has(cases_option) && arguments.has(option))
      throw Error(fmt::format("--cases takes no --{}", option.name));
  }
}

int execute(const Arguments& arguments) {
  check_usage(arguments);
  VersusOptions options = versus_options_in(arguments);
  options.commands = arguments.operands();
  options.warmups = arguments.get(warmup_option).value_or(options.warmups);
  options.time_limit_seconds = arguments.get(time_option).value_or(options.time_limit_seconds);
  options.timeout_seconds = arguments.get(timeout_option);
  options.cores = arguments.get(cores_option);
  options.by_cases = arguments.has(cases_option);
  options.explains = arguments.has(why_option);
  options.revisions = arguments.get(revisions_option);

  const auto [comparison, interruption] = compare_live(options, terminal_feedback());
  const bool has_profiled = options.explains || options.revisions;
  const char* next_step = has_profiled ? nullptr : "Add --why for the lines that grew.";
  return status_or_signal(interruption, write_comparison(arguments, comparison, next_step));
}

}  // namespace

Command command() {
  return {"versus",
          "[OPTION]… 'COMMAND' ['COMMAND']…",
          "run commands, or two revisions, in turns, and compare each with the first",
          Operands::words,
          {revisions_option, build_option, keep_option, why_option, together_option, cores_option,
           cases_option, time_option, timeout_option, warmup_option, prepare_option, gpu_option,
           threshold_option, strict_option, markdown_option, page_option, json_option},
          execute};
}

}  // namespace hiwater::versus_command
