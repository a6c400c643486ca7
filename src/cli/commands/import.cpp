// `hiwater show` and `hiwater import`, which read the same files in the same way.

#include <fmt/core.h>

#include "base/dates.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "formats/read_paths.hpp"
#include "history/provenance.hpp"
#include "record/record_json.hpp"
#include "report/text/history.hpp"

namespace hiwater {
namespace {

std::vector<Option> reading_options() {
  return {{"commit", "REVISION", "the commit that was measured"},
          {"branch", "NAME", "its branch"},
          {"machine", "NAME", "the machine that it ran on"},
          {"date", "DATE", "when, as 2026-01-31 or 2026-01-31T14:05:09Z"},
          {"name", "NAME", "what to call a file's one result, such as a device log's"},
          {"columns", "LIST", "the fields of an nvidia-smi log with no header"},
          json_option};
}

/// Records are handed on one by one, so that a large folder is never in memory whole.
FoundRecords read_operands(const Arguments& arguments,
                           const std::function<void(Provenance&, Record)>& take) {
  if (arguments.operands().empty())
    throw Error("no file to read", "give files, folders, or - for standard input");
  Overrides overrides{arguments.text("commit"),
                      arguments.text("branch"),
                      arguments.text("machine"),
                      {},
                      arguments.text("name")};
  if (const auto date = arguments.text("date");
      date && !(overrides.unix_time = parse_date(*date))) {
    throw Error(fmt::format("--date: cannot read '{}'", *date),
                "give a date such as 2026-01-31 or 2026-01-31T14:05:09Z");
  }
  Provenance provenance(overrides);
  FoundRecords found =
      read_paths(arguments.operands(), arguments.text("columns").value_or(""), [&](Record record) {
        provenance.correct(record);
        take(provenance, std::move(record));
      });
  for (const std::string& warning : found.warnings) warn(warning);
  return found;
}

std::string passed_over_in(const FoundRecords& found) {
  return found.passed_over > 0
             ? fmt::format("Passed over {}.\n", counted(found.passed_over, "other file"))
             : "";
}

int show(const Arguments& arguments) {
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  std::vector<std::string> summaries;
  std::string json;
  const FoundRecords found = read_operands(arguments, [&](Provenance&, const Record& record) {
    if (arguments.text("json") != "-") summaries.push_back(summary_of(record, terminal));
    if (arguments.has("json")) json += to_json(record);
  });
  answer(arguments, join(summaries, "\n"), json);
  tell(passed_over_in(found));
  return exit_status::fine;
}

int import_files(const Arguments& arguments) {
  std::vector<NewRecord> records;
  const FoundRecords found = read_operands(arguments, [&](Provenance& provenance, Record record) {
    records.push_back(provenance.complete(std::move(record)));
  });
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::create);
  const int added = store.add(records);
  const int known = static_cast<int>(records.size()) - added;
  json::Writer out;
  out.object([&] {
    out.field("imported", added);
    out.field("already_stored", known);
    out.field("files", found.files);
    out.field("passed_over", found.passed_over);
  });
  const std::string summary = fmt::format(
      "Imported {} from {} into {}{}.", counted(added, "record"), counted(found.files, "file"),
      store.name(), known > 0 ? fmt::format("; {} already there", known) : "");
  answer(arguments, Terminal{}.paint(summary) + "\n" + passed_over_in(found), out.line());
  return exit_status::fine;
}

}  // namespace

Command show_command() {
  return {"show",          "[OPTION]… PATH…", "print the results in any tool's files",
          Operands::words, reading_options(), show};
}

Command import_command() {
  std::vector<Option> options = reading_options();
  options.push_back(db_option);
  return {"import",        "[OPTION]… PATH…", "add the results in any tool's files to the history",
          Operands::words, options,           import_files};
}

}  // namespace hiwater
