// `hiwater history` and `hiwater forget`.

#include <fmt/core.h>

#include <algorithm>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "report/text/history.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

constexpr std::size_t shown_id_digits = 12;

int list_runs(const Arguments& arguments, Store& store, const std::string& pattern) {
  Table table("lll");
  table.add_heading({"id", "results", "from"});
  json::Writer out;
  out.object([&] {
    out.key("runs").array(store.runs(), [&](const StoredRun& run) {
      store.read({run}, [&](const Record& record) {
        const std::vector<Result>& results = record.results;
        const auto matches = [&](const Result& result) {
          return contains_pattern(title_of(result), pattern);
        };
        if (!pattern.empty() && std::none_of(results.begin(), results.end(), matches)) return;
        table.add({{run.id.substr(0, shown_id_digits), Ink::bold},
                   {results.size() == 1 ? shortened(title_of(results.front()), 32)
                                        : counted(results.size(), "result")},
                   {origin_of(record)}});
        out.object([&] {
          out.field("id", run.id);
          out.field("results", results.size());
          out.field("machine", record.machine.name);
          out.field_or_null("commit", record.commit ? record.commit->hash : "");
        });
      });
    });
  });
  answer(arguments, table.render(Terminal::of(STDOUT_FILENO)), out.line());
  return exit_status::fine;
}

int list_history(const Arguments& arguments) {
  const std::string pattern = pattern_in(arguments);
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  if (arguments.has("runs")) return list_runs(arguments, store, pattern);
  History history = history_of(store, runs_in_order(store));
  keep_matching(history, pattern);
  answer(arguments,
         history.empty() ? "No series matches.\n" : table_of(history, Terminal::of(STDOUT_FILENO)),
         arguments.has("json") ? to_json(history) : "");
  return exit_status::fine;
}

int forget(const Arguments& arguments) {
  if (arguments.operands().empty() && !arguments.has("commit"))
    throw Error("nothing to forget", "`hiwater history --runs` lists the ids");
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  const std::vector<StoredRun> all = store.runs();
  std::vector<std::string> ids;
  const auto add = [&](const std::vector<StoredRun>& more) {
    for (const StoredRun& run : more) ids.push_back(run.id);
  };
  for (const std::string& id : arguments.operands()) add(runs_with_id(all, id));
  for (const std::string& revision : arguments.all("commit")) add(runs_of_commit(all, revision));
  store.remove(ids);
  print(fmt::format("Forgot {}.\n", counted(ids.size(), "run")));
  return exit_status::fine;
}

}  // namespace

Command history_command() {
  return {"history",
          "[OPTION]… [PATTERN]",
          "list the stored series, each with a small plot",
          Operands::words,
          {{"runs", nullptr, "list the stored runs and their ids instead"}, db_option, json_option},
          list_history};
}

Command forget_command() {
  return {"forget",
          "[OPTION]… [ID]…",
          "delete bad runs from the history",
          Operands::words,
          {{"commit", "REVISION", "delete every run of this commit"}, db_option},
          forget};
}

}  // namespace hiwater
