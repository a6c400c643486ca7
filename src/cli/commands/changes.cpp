#include "ops/verdicts/changes.hpp"
#include "base/text/escape.hpp"
#include "cli/command.hpp"
#include "cli/verdict_output.hpp"
#include "report/changes.hpp"
#include "report/data/verdicts.hpp"

namespace hiwater::changes_command {
namespace {

std::string command_to_bisect(const BisectSuggestion& lead) {
  std::vector<std::string> words{"hiwater",
                                 "bisect",
                                 lead.range.first.substr(0, 12),
                                 lead.range.second.substr(0, 12),
                                 "--metric",
                                 lead.subject.metric};
  if (lead.command.empty()) words.insert(words.end(), {"--case", lead.subject.title()});
  words.emplace_back("--");
  // `bisect` treats a single word as a shell command line, so that word is quoted twice.
  if (lead.command.size() == 1)
    return shell_quoted(words) + " " + shell_quoted({shell_quoted(lead.command)});
  return shell_quoted(words) + " " +
         (lead.command.empty() ? "COMMAND" : shell_quoted(lead.command));
}

int execute(const Arguments& arguments) {
  const ChangesOptions options{
      .pattern = pattern_in(arguments),
      .branch = arguments.get(branch_option),
      .threshold = arguments.get(change_threshold_option).value_or(default_change_threshold),
      .database = arguments.get(db_option),
      .better = arguments.get(better_option)};
  const auto [history, changes, subjects, leads] = list_changes(options, terminal_feedback());
  VerdictSummary summary = summarize(changes, *history, subjects, options.threshold);
  if (!leads.empty())
    summary.remarks.push_back({"To find the commits and their lines, with --build if need be:"});
  for (const BisectSuggestion& lead : leads)
    summary.remarks.push_back({"  " + command_to_bisect(lead), Ink::faint});
  write_verdicts(arguments, summary, to_json(changes));
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"changes",
          "[OPTION]… [PATTERN]",
          "list every lasting step and drift in the history, the worst first",
          Operands::words,
          {branch_option, change_threshold_option, markdown_option, json_option, better_option,
           db_option},
          execute};
}

}  // namespace hiwater::changes_command
