#include <fmt/format.h>

#include "base/json/writer.hpp"
#include "base/text/text.hpp"
#include "cli/command.hpp"
#include "cli/file_input.hpp"
#include "ops/history/import.hpp"
#include "term/terminal.hpp"

namespace hiwater::import_command {
namespace {

int execute(const Arguments& arguments) {
  const ImportAnswer done =
      import_results({load_options_in(arguments), arguments.get(db_option)}, terminal_feedback());
  json::Writer out;
  out.object([&] {
    out.field("imported", done.added);
    out.field("already_stored", done.already_stored);
    out.field("files", done.read.files);
    out.field("passed_over", done.read.passed_over);
  });
  const std::string summary = fmt::format(
      "Imported {} from {} into {}{}.", counted(done.added, "record"),
      counted(done.read.files, "file"), done.history_name,
      done.already_stored > 0 ? fmt::format("; {} already there", done.already_stored) : "");
  write_answer(arguments, Terminal{}.paint(summary) + "\n" + skipped_files_message(done.read),
               out.line());
  return exit_status::fine;
}

}  // namespace

Command command() {
  std::vector<Option> options = file_input_options();
  options.insert(options.end(), {json_option, db_option});
  return {"import",        "[OPTION]… PATH…", "add the results in any tool's files to the history",
          Operands::words, options,           execute};
}

}  // namespace hiwater::import_command
