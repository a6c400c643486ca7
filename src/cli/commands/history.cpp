#include <unistd.h>

#include "cli/command.hpp"
#include "cli/verdict_output.hpp"
#include "ops/history/history.hpp"
#include "report/data/history.hpp"
#include "report/text/history.hpp"

namespace hiwater::history_command {
namespace {

constexpr Switch runs_option{{"runs", nullptr, "list the stored runs and their ids instead"}};

constexpr TextOption since_option{{"since", "WHEN", "from this commit or date on"}};
constexpr TextOption until_option{{"until", "WHEN", "up to this commit or date"}};

int execute(const Arguments& arguments) {
  const HistoryQuery query{pattern_in(arguments), arguments.get(db_option),
                           arguments.get(branch_option), arguments.get(since_option),
                           arguments.get(until_option)};
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  if (arguments.has(runs_option) && (query.branch || query.since || query.until))
    throw Error("--branch, --since and --until are for series", "leave out --runs");
  if (arguments.has(runs_option)) {
    const std::vector<RunListing> runs = stored_runs(query);
    write_answer(arguments, table_of(runs, terminal), to_json(runs));
  } else {
    const History history = stored_series(query, terminal_feedback());
    write_answer(arguments, history.empty() ? "No series matches.\n" : table_of(history, terminal),
                 arguments.has(json_option) ? to_json(history) : "");
  }
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"history",
          "[OPTION]… [PATTERN]",
          "list the stored series, each with a small plot",
          Operands::words,
          {runs_option, branch_option, since_option, until_option, db_option, json_option},
          execute};
}

}  // namespace hiwater::history_command
