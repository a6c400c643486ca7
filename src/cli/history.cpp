// `hiwater history` and `hiwater forget`.

#include <fmt/core.h>

#include <algorithm>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "history/series.hpp"
#include "probe/host/git.hpp"
#include "report/history_report.hpp"
#include "report/table.hpp"

namespace hiwater {
namespace {

constexpr std::size_t shown_id_digits = 12;

int list_runs(const Arguments& arguments, Store& store, const std::string& pattern) {
  std::vector<StoredRecord> runs = store.load();
  std::erase_if(runs, [&](const StoredRecord& run) {
    const auto matches = [&](const Result& result) {
      return contains_pattern(title_of(result), pattern);
    };
    return !pattern.empty() &&
           std::none_of(run.record.results.begin(), run.record.results.end(), matches);
  });
  Table table("lll");
  table.add_heading({"id", "results", "from"});
  json::Writer out;
  out.object([&] {
    out.key("runs").objects(runs, [&](const StoredRecord& run) {
      const std::vector<Result>& results = run.record.results;
      table.add({{run.id.substr(0, shown_id_digits), Ink::bold},
                 {results.size() == 1 ? shortened(title_of(results.front()), 32)
                                      : counted(results.size(), "result")},
                 {origin_of(run.record)}});
      out.field("id", run.id);
      out.field("results", results.size());
      out.field("machine", run.record.machine.name);
      out.field_or_null("commit", run.record.commit ? run.record.commit->hash : "");
    });
  });
  answer(arguments, table.render(Terminal::of(STDOUT_FILENO)), out.line());
  return exit_status::fine;
}

int list_history(const Arguments& arguments) {
  if (arguments.operands().size() > 1)
    throw Error("give one pattern", "put quotes around one that has spaces or *");
  const std::string pattern = arguments.operands().empty() ? "" : arguments.operands().front();
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  if (arguments.has("runs")) return list_runs(arguments, store, pattern);
  std::vector<MetricSeries> series = series_of(load_in_order(store));
  std::erase_if(series, [&](const MetricSeries& one) {
    return !contains_pattern(title_of({one.name, one.params}) + " " + one.latest().name, pattern);
  });
  answer(arguments,
         series.empty() ? "No series matches.\n" : table_of(series, Terminal::of(STDOUT_FILENO)),
         arguments.has("json") ? to_json(series) : "");
  return exit_status::fine;
}

/// The records whose `key` starts with `prefix`, which must settle on one value of it.
template <class Key>
std::vector<std::string> ids_where(const std::vector<StoredRecord>& all, const std::string& prefix,
                                   const char* what, Key key) {
  std::vector<std::string> ids;
  std::string whole;
  for (const StoredRecord& stored : all) {
    const std::string own = key(stored);
    if (own != prefix && (prefix.size() < 4 || !own.starts_with(prefix))) continue;
    if (!whole.empty() && whole != own)
      throw Error(fmt::format("more than one {} starts with '{}'", what, prefix),
                  "give more of it");
    whole = own;
    ids.push_back(stored.id);
  }
  if (ids.empty() || prefix.empty())
    throw Error(fmt::format("no stored {} starts with '{}'", what, prefix),
                "`hiwater history --runs` lists them");
  return ids;
}

int forget(const Arguments& arguments) {
  if (arguments.operands().empty() && !arguments.has("commit"))
    throw Error("nothing to forget", "`hiwater history --runs` lists the ids");
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  const std::vector<StoredRecord> all = store.load();
  std::vector<std::string> ids;
  const auto add = [&](const std::vector<std::string>& more) {
    ids.insert(ids.end(), more.begin(), more.end());
  };
  for (const std::string& id : arguments.operands())
    add(ids_where(all, id, "run", [](auto& stored) { return stored.id; }));
  for (const std::string& revision : arguments.all("commit")) {
    add(ids_where(all, look_up_commit(revision).value_or(Commit{revision}).hash, "commit",
                  [](auto& stored) { return stored.record.commit.value_or(Commit{}).hash; }));
  }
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
