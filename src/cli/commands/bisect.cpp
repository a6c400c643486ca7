#include "ops/bisect/bisect.hpp"
#include "base/text/escape.hpp"
#include "cli/command.hpp"
#include "cli/versus_options.hpp"
#include "report/bisection.hpp"

namespace hiwater::bisect_command {
namespace {

constexpr TextOption metric_option{
    {"metric", "NAME", "the figure to follow; by default the one that changed most"}};
constexpr TextOption case_option{{"case", "PATTERN", "of a benchmark program: only these cases"}};
constexpr DurationOption time_option{
    {"time", "DURATION", "the most to spend on one commit or comparison; 1min by default"}};
constexpr DurationOption timeout_option{
    {"timeout", "DURATION", "end a run after this long, and take its commit for bad"}};

int execute(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands();
  if (words.size() < 3)
    throw Error("give a good revision, a bad one, and a command",
                "for example: hiwater bisect v1.2 HEAD --build make -- ./bench");
  BisectOptions options{words[0], words[1], versus_options_in(arguments)};
  VersusOptions& runs = options.runs;
  runs.commands = {words.size() == 3 ? words[2] : shell_quoted({words.begin() + 2, words.end()})};
  runs.time_limit_seconds = arguments.get(time_option).value_or(60);
  runs.timeout_seconds = arguments.get(timeout_option);
  runs.focus = {arguments.get(metric_option).value_or(""), arguments.get(case_option).value_or("")};
  if (runs.pairing == Pairing::together && runs.focus.metric == metric::time)
    throw Error("--together cannot follow the clock", "give --metric cpu_time");

  const auto [found, interruption] = bisect_history(options, terminal_feedback());
  write_verdicts(arguments, summarize(found), to_json(found), arguments.get(page_option));
  if (interruption) print_stderr("Interrupted. The same command resumes the search.\n");
  return status_or_signal(interruption,
                          found.is_pinned() ? exit_status::fine : exit_status::could_not_tell);
}

}  // namespace

Command command() {
  return {"bisect",
          "GOOD BAD [OPTION]… -- PROGRAM [ARGUMENT]…",
          "find the commit, and the lines, that changed a command's time or memory",
          Operands::words,
          {build_option, keep_option, metric_option, case_option, together_option, time_option,
           timeout_option, prepare_option, gpu_option, threshold_option, markdown_option,
           page_option, json_option},
          execute};
}

}  // namespace hiwater::bisect_command
